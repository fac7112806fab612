// A back end of the user's own, and leases.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, test } from "node:test";
import * as lib from "threadkeep";
import { MapBackend } from "../../examples/map-backend.mjs";
import { gate, mark, sleep, thread } from "../conformance/helper.mjs";
import { backendSuite } from "../helpers/backend-suite.mjs";
import { pipeline } from "../helpers/graphs.mjs";

const graphOn = (backend, work = mark("done")) =>
  pipeline(lib, { work }, { checkpointer: new lib.BackendSaver(backend) });
const run = async (graph, text, more) => (await graph.invoke({ log: [text] }, thread("t", more))).log;

/** `backend`, with some methods replaced. */
const altered = (backend, methods) => ({
  ...Object.fromEntries(["head", "read", "write", "list"].map((name) => [name, backend[name].bind(backend)])),
  ...methods,
});

/** Starts a run that holds the thread until `release` is called. */
async function hold(backend) {
  const [working, released] = [gate(), gate()];
  const work = async () => {
    working.open();
    await released;
    return { log: ["done"] };
  };
  const result = run(graphOn(backend, work), "held");
  await working;
  return { result, release: released.open };
}

for (const [name, check] of Object.entries(backendSuite)) test(`the example ${name}`, () => check(new MapBackend()));

test("a saver and a store are made from any back end, and show it", async () => {
  const [threads, items] = [new MapBackend(), new MapBackend()];
  assert.equal(new lib.BackendSaver(threads).backend, threads);
  assert.equal(new lib.BackendStore(items).backend, items);
  await run(graphOn(threads), "a");
  assert.deepEqual(await run(graphOn(threads), "b"), ["a", "done", "b", "done"]);
  await new lib.BackendStore(items).put(["users"], "ana", { since: new Date(5) });
  assert.deepEqual((await new lib.BackendStore(items).search(["users"]))[0].value, { since: new Date(5) });
});

test("an item's time does not go back when a slow put lands after a quick one", async (t) => {
  t.mock.timers.enable({ apis: ["Date"], now: 1000 });
  const [backend, held] = [new MapBackend(), gate()];
  const head = (log) => held.then(() => backend.head(log));
  const slow = new lib.BackendStore(altered(backend, { head })).put(["n"], "k", { by: "slow" });
  await new Promise(setImmediate);
  t.mock.timers.tick(100);
  const store = new lib.BackendStore(backend);
  await store.put(["n"], "k", { by: "quick" });
  t.mock.timers.tick(100);
  held.open();
  await slow;
  const { value, createdAt, updatedAt } = await store.get(["n"], "k");
  assert.deepEqual([value.by, +createdAt, +updatedAt], ["slow", 1100, 1200]);
});

test("a back end that breaks the interface is named as the cause", async () => {
  for (const given of [undefined, null, "name", { head() {} }]) {
    assert.throws(() => new lib.BackendSaver(given), { code: "INVALID_ARGUMENT" });
    assert.throws(() => new lib.BackendStore(given), { code: "INVALID_ARGUMENT" });
  }
  const backend = new MapBackend();
  await run(graphOn(backend), "a");
  const head = await backend.head("t");
  for (const methods of [
    { head: async () => ({ ...head, updated: String(head.updated) }) },
    { head: async () => ({ ...head, summary: [...head.summary] }) },
    { read: async () => ["text"] },
    { write: async () => {} },
  ])
    await assert.rejects(run(graphOn(altered(backend, methods)), "b"), {
      code: "INVALID_ARGUMENT",
      message: /back end/,
    });
  const saver = new lib.BackendSaver(altered(backend, { list: async () => [null] }));
  await assert.rejects(saver.listThreads(), { code: "INVALID_ARGUMENT" });
});

test("a write whose answer is lost is not made twice", async () => {
  const backend = new MapBackend();
  async function write(request) {
    if (await backend.write(request)) throw new Error("connection reset");
    return false;
  }
  await run(graphOn(altered(backend, { write })), "a");
  assert.deepEqual(await run(graphOn(backend), "b"), ["a", "done", "b", "done"]);
});

test("a saver follows a database that lost its last writes and was then written by another", async () => {
  for (const later of [["b"], ["b", "c"]]) {
    const backend = new MapBackend();
    const graph = graphOn(backend);
    await run(graph, "a");
    const head = await backend.head("t");
    const rows = await backend.read("t", 0, head.end.row);
    await run(graph, "lost");
    await backend.write({ log: "t", expect: (await backend.head("t")).end, rows: [], head: undefined });
    await backend.write({ log: "t", expect: undefined, rows, head });
    await sleep(5);
    for (const text of later) await run(graphOn(backend), text);
    const turns = ["a", ...later, "z"].flatMap((text) => [text, "done"]);
    assert.deepEqual(await run(graph, "z"), turns);
  }
});

test("a StorageError that will not pass reaches the caller after one attempt", async (t) => {
  const full = new lib.StorageError("No room.", "STORAGE_FULL");
  const write = t.mock.fn(() => Promise.reject(full));
  await assert.rejects(run(graphOn(altered(new MapBackend(), { write })), "a"), (error) => error === full);
  assert.equal(write.mock.callCount(), 1);
});

test("the savers' types need no other package", () => {
  const waiting = new Set(["sqlite", "postgres", "redis"].map((entry) => `dist/types/savers/${entry}.d.ts`));
  for (const file of waiting) {
    for (const [, from] of readFileSync(file, "utf8").matchAll(/(?:from |import\()"([^"]+)"/g)) {
      assert.ok(from.startsWith("."), `${file} imports ${from}`);
      waiting.add(join(dirname(file), from.replace(/js$/, "d.ts")));
    }
  }
});

describe("with time passing", { concurrency: true }, () => {
  test("a fault that lasts is reported with its cause", async () => {
    const cause = new Error("no route");
    const head = () => {
      throw cause;
    };
    await assert.rejects(run(graphOn(altered(new MapBackend(), { head })), "a"), {
      code: "STORAGE_UNAVAILABLE",
      cause,
    });
  });

  test("an owner that cannot renew is taken over, and saves nothing more", async () => {
    const backend = new MapBackend();
    let reconnected;
    const write = async (request) => {
      await reconnected;
      return backend.write(request);
    };
    const { result, release } = await hold(altered(backend, { write }));
    reconnected = gate();
    assert.deepEqual(await run(graphOn(backend), "next"), ["held", "next", "done"]);
    reconnected.open();
    release();
    await assert.rejects(result, { code: "THREAD_LOST" });
    assert.deepEqual((await graphOn(backend).getState(thread("t"))).values.log, ["held", "next", "done"]);
  });

  test("a lease from long ago is not waited for", async (t) => {
    const backend = new MapBackend();
    const write = (request) => backend.write({ ...request, head: { ...request.head, updated: 1 } });
    const { result, release } = await hold(altered(backend, { write }));
    const head = t.mock.fn((log) => backend.head(log));
    await run(graphOn(altered(backend, { head })), "next");
    assert.ok(head.mock.callCount() < 10);
    release();
    await assert.rejects(result, { code: "THREAD_LOST" });
  });

  test("a call that waits can be aborted, and the owner goes on", async () => {
    const backend = new MapBackend();
    const { result, release } = await hold(backend);
    const controller = new AbortController();
    const waiting = run(graphOn(backend), "next", { signal: controller.signal });
    setTimeout(() => controller.abort(), 50);
    await assert.rejects(waiting, { name: "AbortError" });
    release();
    assert.deepEqual(await result, ["held", "done"]);
  });

  test("a node that writes its own thread through another saver does not deadlock", async () => {
    const backend = new MapBackend();
    for (const inner of [backend, altered(backend)]) {
      const outer = graphOn(backend, () => run(graphOn(inner), "inner"));
      await assert.rejects(run(outer, "outer"), { code: "THREAD_BUSY" });
    }
  });
});
