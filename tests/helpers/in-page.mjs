// Checks that need one page and nothing from the driver, so that any browser can run them.
import { loadCases, runCases, topicsOf } from "../conformance/core.mjs";
import { collect, gate, mark, thread } from "../conformance/helper.mjs";
import { FOUND, openFixture } from "./fixture-graph.mjs";
import { chat, pipeline } from "./graphs.mjs";
import { richValues } from "./rich-values.mjs";

export const result = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

const DATABASE = "threadkeep:threads:";
const fetchJson = async (path) => (await fetch(new URL(path, import.meta.url))).json();
const codeOf = (promise) =>
  promise.then(
    () => "no error",
    (error) => error.code,
  );
const contents = ({ messages }) => messages.map(({ content }) => content);

/** The connections that are opened from now on. */
function spyOnConnections() {
  const [connections, open] = [[], IDBFactory.prototype.open];
  IDBFactory.prototype.open = function (...parts) {
    const request = open.apply(this, parts);
    request.addEventListener("success", () => connections.push(request.result));
    return request;
  };
  return connections;
}

/** Each gives `[what it saw, what it should have]`. */
export const checks = {
  async "the conformance cases pass"(lib) {
    // This loads only the core, on which the cases run until one needs more.
    await chat(lib).getGraphAsync();
    const expected = await fetchJson("../conformance/expected.json");
    const cases = await loadCases(topicsOf(expected), (topic) => import(`../conformance/cases/${topic}.mjs`));
    let count = 0;
    const env = {
      saver: () => new lib.IndexedDBSaver({ name: `case ${count++}` }),
      store: () => new lib.IndexedDBStore({ name: `case ${count++}` }),
    };
    const { passed, failed, skipped } = await runCases({
      cases,
      expected,
      lib,
      env,
      asyncContext: false,
      timeoutMs: 60_000,
    });
    return [
      [passed.length, failed, skipped.length],
      [108, [], 2],
    ];
  },

  async "a database of format 1 opens whole"(lib) {
    const saver = new lib.IndexedDBSaver({ name: "fixture" });
    await saver.listThreads();
    const { heads, rows } = await fetchJson("../fixtures/format-1/indexeddb.json");
    const bytes = (base64) => Uint8Array.from(atob(base64), (char) => char.charCodeAt(0));
    const transaction = (await result(indexedDB.open(`${DATABASE}fixture`))).transaction(
      ["heads", "rows"],
      "readwrite",
    );
    for (const [key, head] of heads) transaction.objectStore("heads").put({ ...head, head: bytes(head.head) }, key);
    for (const [key, row] of rows) transaction.objectStore("rows").put(bytes(row), key);
    const { value, found } = await openFixture(lib, saver);
    // Rich values do not survive the trip to the driver, so they are compared as stored.
    const store = async (value) => {
      const copy = new lib.MemorySaver();
      await pipeline(lib, { keep: () => ({}) }, { checkpointer: copy }).invoke({ value }, thread());
      return JSON.parse((await copy.exportThread("t1")).split("\n")[1]).checkpoint.plan;
    };
    return [
      [found, await store(value)],
      [FOUND, await store(richValues(lib))],
    ];
  },

  async "a dropped connection is opened again"(lib) {
    const connections = spyOnConnections();
    const drop = () => void connections.splice(0).map((connection) => connection.close());
    const graph = pipeline(
      lib,
      { a: drop, b: mark("b") },
      { checkpointer: new lib.IndexedDBSaver({ name: "dropped" }) },
    );
    await graph.invoke({}, thread());
    drop();
    return [(await graph.invoke({}, thread())).log, ["b", "b"]];
  },

  async "a commit that is aborted is never taken for saved"(lib) {
    const graph = chat(lib, new lib.IndexedDBSaver({ name: "aborted" }));
    await graph.invoke({ messages: "one" }, thread());
    const { put } = IDBObjectStore.prototype;
    const abortPuts = (times) => {
      IDBObjectStore.prototype.put = function (...parts) {
        const request = put.apply(this, parts);
        if (this.name === "heads" && times-- > 0) queueMicrotask(() => this.transaction.abort());
        return request;
      };
    };
    abortPuts(2);
    await graph.invoke({ messages: "two" }, thread());
    abortPuts(Number.POSITIVE_INFINITY);
    const code = await codeOf(graph.invoke({ messages: "lost" }, thread()));
    IDBObjectStore.prototype.put = put;
    const { values } = await chat(lib, new lib.IndexedDBSaver({ name: "aborted" })).getState(thread());
    return [
      [code, contents(values)],
      ["STORAGE_UNAVAILABLE", ["one", "heard one", "two", "heard two"]],
    ];
  },

  async "a database that is deleted in mid-run stops the run, and the next one works"(lib) {
    const wipe = async ({ value }) => void (value && (await result(indexedDB.deleteDatabase(`${DATABASE}wiped`))));
    const graph = pipeline(lib, { a: mark("a"), wipe }, { checkpointer: new lib.IndexedDBSaver({ name: "wiped" }) });
    return [
      [await codeOf(graph.invoke({ value: true }, thread())), (await graph.invoke({}, thread())).log],
      ["THREAD_LOST", ["a"]],
    ];
  },

  async "a blocked upgrade ends in an error, not a hang"(lib) {
    await new lib.IndexedDBSaver({ name: "blocked" }).listThreads();
    const stubborn = await result(indexedDB.open(`${DATABASE}blocked`));
    const upgrade = result(indexedDB.open(`${DATABASE}blocked`, 2));
    const graph = chat(lib, new lib.IndexedDBSaver({ name: "blocked" }));
    const whileBlocked = await codeOf(graph.getState(thread()));
    stubborn.close();
    (await upgrade).close();
    return [
      [whileBlocked, await codeOf(graph.getState(thread()))],
      ["STORAGE_UNAVAILABLE", "NEWER_FORMAT"],
    ];
  },

  async "a damaged, foreign or missing row is reported, and the thread recovers"(lib) {
    const seen = [];
    for (const [name, spoil] of Object.entries({
      flipped: (row) => row.map((byte, at) => (at === 20 ? byte ^ 1 : byte)),
      text: () => "junk",
      missing: () => undefined,
    })) {
      const open = () => chat(lib, new lib.IndexedDBSaver({ name }));
      for (const [messages, id] of [
        ["one", "t1"],
        ["two", "t1"],
        ["apart", "t2"],
      ])
        await open().invoke({ messages }, thread(id));
      const rows = (await result(indexedDB.open(DATABASE + name))).transaction("rows", "readwrite").objectStore("rows");
      const spoiled = spoil(await result(rows.get(["t1", 2])));
      await result(spoiled ? rows.put(spoiled, ["t1", 2]) : rows.delete(["t1", 2]));
      const graph = open();
      const error = await graph.getState(thread()).catch((error) => error);
      await graph.checkpointer.recoverThread("t1");
      seen.push([
        error.code,
        /Row 2 of thread "t1"/.test(error.message),
        contents(await graph.invoke({ messages: "on" }, thread())),
        contents((await graph.getState(thread("t2"))).values),
      ]);
    }
    return [
      seen,
      Array(3).fill(["DAMAGED_RECORD", true, ["one", "heard one", "on", "heard on"], ["apart", "heard apart"]]),
    ];
  },

  async "pruning and deleting free the rows"(lib) {
    const saver = new lib.IndexedDBSaver({ name: "freed" });
    const graph = chat(lib, saver);
    const rows = async () =>
      result((await result(indexedDB.open(`${DATABASE}freed`))).transaction("rows").objectStore("rows").count());
    for (let turn = 0; turn < 20; turn++) await graph.invoke({ messages: `turn ${turn}` }, thread());
    const before = await rows();
    await saver.pruneThread("t1", { keep: 4 });
    const kept = await collect(chat(lib, new lib.IndexedDBSaver({ name: "freed" })).getStateHistory(thread()));
    const pruned = await rows();
    await saver.deleteThread("t1");
    return [
      [before, pruned, kept.length, kept[0].values.messages.length, await rows()],
      [40, 1, 4, 40, 0],
    ];
  },

  async "a worker and a page take turns on a thread, and each hears of the other"(lib) {
    const source = `import * as lib from "${origin}/dist/index.js"; import { chat } from "${origin}/tests/helpers/graphs.mjs";
      const graph = chat(lib, new lib.IndexedDBSaver({ name: "worker" }));
      (async () => { for (let n = 0; n < 10; n++) await graph.invoke({ messages: "worker" }, { configurable: { thread_id: "t1" } }); postMessage("done"); })();`;
    const [graph, done, heard] = [chat(lib, new lib.IndexedDBSaver({ name: "worker" })), gate(), gate()];
    graph.checkpointer.watchThread("t1", heard.open);
    await graph.getState(thread());
    new Worker(URL.createObjectURL(new Blob([source], { type: "text/javascript" })), { type: "module" }).onmessage =
      done.open;
    await heard;
    for (let n = 0; n < 10; n++) await graph.invoke({ messages: "page" }, thread());
    await done;
    return [(await graph.getState(thread())).values.messages.length, 40];
  },

  async "interrupt() pauses where its task is certain, and never guesses"(lib) {
    const checkpointer = new lib.MemorySaver();
    const late = pipeline(lib, { late: () => Promise.resolve().then(() => lib.interrupt("late")) }, { checkpointer });
    const prompt = pipeline(lib, { prompt: () => lib.interrupt("prompt") }, { checkpointer });
    const [error, paused] = await Promise.all([
      late.invoke({}, thread("a")).catch((error) => error),
      prompt.invoke({}, thread("b")),
    ]);
    return [
      [error.code, error.message.includes("runtime.interrupt"), paused.__interrupt__.map(({ value }) => value)],
      ["NO_TASK_CONTEXT", true, ["prompt"]],
    ];
  },
};
