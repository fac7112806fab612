// Several processes on one database, and a database that goes away.
import assert from "node:assert/strict";
import { fork } from "node:child_process";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { after, before, describe, test } from "node:test";
import * as lib from "threadkeep";
import { gate, mark, sleep, thread } from "../conformance/helper.mjs";
import { drivers } from "../helpers/drivers.mjs";
import { pipeline } from "../helpers/graphs.mjs";

const LONGER_THAN_A_LEASE_MS = 12_000;

const turn = (name) => [name, "begun", `done ${name}`];
const finish = ({ log }) => ({ log: [`done ${log.at(-2)}`] });

/** Starts a server for the enclosing suite. */
function useServer(database) {
  const { start, Saver } = drivers[database];
  const used = {
    graph(t, name, work = finish, url = used.server.url) {
      const checkpointer = Saver.fromConnString(url, { name });
      t.after(() => checkpointer.end());
      return pipeline(lib, { begin: mark("begun"), work }, { checkpointer });
    },
    async spawn(t, name, turns) {
      const script = new URL("../helpers/writer-process.mjs", import.meta.url);
      const child = fork(script, [database, used.server.url, name, ...turns], { execArgv: [] });
      t.after(() => child.kill());
      const exited = once(child, "exit").then(([status]) => status);
      const ended = () => exited.then((status) => assert.fail(`The writer ended with ${status}.`));
      const heard = async () => (await Promise.race([once(child, "message"), ended()]))[0];
      await heard();
      return { child, exited, heard, proceed: () => child.send("go") };
    },
  };
  before(async () => {
    used.server = await start();
  });
  after(() => used.server.stop());
  return used;
}

/** A way to the server at `url`. `silence` makes the connections so far carry nothing, and stay open. */
async function startRelay(t, url) {
  const [target, sockets] = [new URL(url), []];
  const relay = createServer((near) => {
    const far = connect(target.port, target.hostname);
    for (const socket of [near, far]) sockets.push(socket.on("error", () => {}));
    near.pipe(far).pipe(near);
  }).listen(0, "127.0.0.1");
  await once(relay, "listening");
  t.after(() => {
    relay.close();
    for (const socket of sockets) socket.destroy();
  });
  return {
    url: Object.assign(new URL(url), { port: relay.address().port }).href,
    silence: () => sockets.map((socket) => socket.unpipe()),
  };
}

function sharing(database) {
  const { graph, spawn } = useServer(database);

  test("a run whose process is killed resumes in another, with the same key", async (t) => {
    const writer = await spawn(t, "killed", ["slow"]);
    writer.proceed();
    const key = await writer.heard();
    writer.child.kill("SIGKILL");
    await writer.exited;
    const heir = graph(t, "killed", (_, { idempotencyKey }) => ({ log: [idempotencyKey] }));
    assert.deepEqual((await heir.invoke(null, thread("t"))).log, ["slow", "begun", key]);
  });

  test("a slow owner is waited for", async (t) => {
    const writer = await spawn(t, "slow", ["slow"]);
    writer.proceed();
    await writer.heard();
    const waiting = graph(t, "slow").invoke({ log: ["next"] }, thread("t"));
    await sleep(LONGER_THAN_A_LEASE_MS);
    writer.proceed();
    assert.deepEqual((await waiting).log, [...turn("slow"), ...turn("next")]);
    assert.equal(await writer.exited, 0);
  });

  test("four processes write one thread, lose nothing, and exit", async (t) => {
    const turns = [..."abcd"].map((name) => Array.from({ length: 25 }, (_, index) => `${name}${index}`));
    const writers = await Promise.all(turns.map((own) => spawn(t, "four", own)));
    for (const writer of writers) writer.proceed();
    assert.deepEqual(await Promise.all(writers.map(({ exited }) => exited)), [0, 0, 0, 0]);

    const { log } = (await graph(t, "four").getState(thread("t"))).values;
    const order = log.filter((_, index) => index % 3 === 0);
    assert.deepEqual(log, order.flatMap(turn));
    assert.deepEqual(
      order.toSorted((a, b) => a[0].localeCompare(b[0])),
      turns.flat(),
    );
  });
}

function restarting(database) {
  const used = useServer(database);

  test("a run outlives a restart between two saves", async (t) => {
    const graph = used.graph(t, "between", async (state) => {
      await used.server.restart();
      return finish(state);
    });
    assert.deepEqual((await graph.invoke({ log: ["a"] }, thread())).log, turn("a"));
  });

  test("a run outlives a connection that goes silent", async (t) => {
    const relay = await startRelay(t, used.server.url);
    const work = (state) => {
      relay.silence();
      return finish(state);
    };
    assert.deepEqual((await used.graph(t, "silent", work, relay.url).invoke({ log: ["a"] }, thread())).log, turn("a"));
  });

  test("a save while the server is down fails clearly, and the run resumes afterwards", async (t) => {
    const [working, down] = [gate(), gate()];
    const graph = used.graph(t, "down", async (state) => {
      working.open();
      await down;
      return finish(state);
    });
    const run = graph.invoke({ log: ["a"] }, thread());
    await working;
    await used.server.restart(() => {
      down.open();
      return assert.rejects(run, { name: "StorageError", code: "STORAGE_UNAVAILABLE", message: new RegExp(database) });
    });
    assert.deepEqual((await graph.invoke(null, thread())).log, turn("a"));
  });

  test("a crash under load loses no acknowledged turn, and doubles none", async (t) => {
    const [graph, busy] = [used.graph(t, "load"), gate()];
    let isBack = false;
    async function converse(id) {
      const acknowledged = [];
      for (let count = 0; !isBack; count++) {
        await graph.invoke({ log: [`m${count}`] }, thread(id)).then(
          () => acknowledged.push(`done m${count}`),
          (error) => assert.equal(error.code, "STORAGE_UNAVAILABLE"),
        );
        if (count === 3) busy.open();
      }
      const { log } = (await used.graph(t, "load").getState(thread(id))).values;
      const entries = log.filter((entry) => entry !== "begun");
      assert.equal(new Set(entries).size, entries.length);
      assert.deepEqual(
        entries.filter((entry) => acknowledged.includes(entry)),
        acknowledged,
      );
    }
    const crash = busy.then(() => used.server.restart()).finally(() => (isBack = true));
    await Promise.all([crash, ...[..."abcdefgh"].map(converse)]);
  });
}

// Side by side, because most of the time goes on waiting for leases.
describe("databases", { concurrency: true }, () => {
  for (const database of Object.keys(drivers))
    describe(`${database}, shared`, { concurrency: true }, () => sharing(database));
  for (const database of ["PostgreSQL", "Redis"])
    describe(`${database}, restarted`, { concurrency: 1 }, () => restarting(database));
});
