// Checks that need one page and nothing from the driver, so that any browser can run them.
import { loadCases, runCases, topicsOf } from "../conformance/core.mjs";
import { collect, gate, line, mark, thread } from "../conformance/helper.mjs";
import { FOUND, openFixture } from "./fixture-graph.mjs";
import { chat, pipeline } from "./graphs.mjs";
import { dumpDatabase, holdTimers, parseFixture, restoreDatabase, result, untilFiled } from "./indexeddb.mjs";
import { richValues } from "./rich-values.mjs";

/** Rich values do not survive the trip to the driver, so they are compared as stored. */
async function asStored(lib, value) {
  const checkpointer = new lib.MemorySaver();
  await pipeline(lib, { keep: () => ({}) }, { checkpointer }).invoke({ value }, thread());
  return JSON.parse((await checkpointer.exportThread("t1")).split("\n")[1]).checkpoint.plan;
}

const DATABASE = "threadkeep:threads:";
const fetchText = async (path) => (await fetch(new URL(path, import.meta.url))).text();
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

/** Like one of the checks, for a page with a small quota. */
export async function spendQuota(lib) {
  const open = () => chat(lib, new lib.IndexedDBSaver(), () => ({}));
  const [graph, said] = [open(), []];
  const say = async () => {
    const messages = Array.from({ length: 1000 }, () => Math.random().toString(36).slice(2)).join("");
    await graph.invoke({ messages }, thread());
    said.push(messages);
  };
  let code = "no error";
  while (code === "no error") code = await codeOf(say());
  const kept = contents((await open().getState(thread())).values);
  await graph.checkpointer.deleteThread("t1");
  return [
    [
      code,
      said.length > 0 && said.every((text, place) => text === kept[place]),
      (await open().getState(thread())).values,
    ],
    ["STORAGE_FULL", true, {}],
  ];
}

/** Each gives `[what it saw, what it should have]`. */
export const checks = {
  async "the conformance cases pass"(lib) {
    // This loads only the core, on which the cases run until one needs more.
    await chat(lib).getGraphAsync();
    const expected = JSON.parse(await fetchText("../conformance/expected.json"));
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
      [109, [], 2],
    ];
  },

  async "a database of each format opens whole"(lib) {
    const seen = [];
    for (const format of [1, 2]) {
      const fixture = await fetchText(`../fixtures/format-${format}/indexeddb.json`);
      await restoreDatabase(`${DATABASE}format ${format}`, format, parseFixture(fixture));
      const { value, found } = await openFixture(lib, new lib.IndexedDBSaver({ name: `format ${format}` }));
      seen.push([found, await asStored(lib, value)]);
    }
    return [seen, Array(2).fill([FOUND, await asStored(lib, richValues(lib))])];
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
        // At once, because a transaction that has been told to commit cannot be aborted.
        if (this.name === "inbox" && times-- > 0) this.transaction.abort();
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
    const upgrade = result(indexedDB.open(`${DATABASE}blocked`, 99));
    const graph = chat(lib, new lib.IndexedDBSaver({ name: "blocked" }));
    const whileBlocked = await codeOf(graph.getState(thread()));
    stubborn.close();
    (await upgrade).close();
    return [
      [whileBlocked, await codeOf(graph.getState(thread()))],
      ["STORAGE_UNAVAILABLE", "NEWER_FORMAT"],
    ];
  },

  async "a damaged, foreign or missing record is reported, and the thread recovers"(lib) {
    const open = (name) => chat(lib, new lib.IndexedDBSaver({ name }));
    const [writer, releaseTimers] = [open("sound"), holdTimers()];
    await writer.invoke({ messages: "apart" }, thread("t2"));
    await writer.invoke({ messages: "one" }, thread());
    await writer.checkpointer.listThreads();
    await writer.invoke({ messages: "two" }, thread());
    const unfiled = await dumpDatabase(`${DATABASE}sound`);
    await writer.checkpointer.listThreads();
    const filed = await dumpDatabase(`${DATABASE}sound`);
    releaseTimers();

    const flip = (bytes, at = 20) => bytes.set([bytes[at] ^ 64], at);
    const lastRun = ({ rows }) => rows.findLast(([[log]]) => log === "t1");
    const beforeTwo = ["one", "heard one"];
    // Each has a database, what befalls it, and the messages of the last good checkpoint.
    const cases = {
      "a bit of a filed row": [filed, (stores) => flip(lastRun(stores)[1][1]), beforeTwo],
      "a filed record": [filed, (stores) => lastRun(stores).fill("junk", 1), beforeTwo],
      "a missing record": [filed, (stores) => stores.rows.splice(stores.rows.indexOf(lastRun(stores)), 1), beforeTwo],
      "the count in a head": [filed, ({ heads }) => flip(heads[0][1].head, 11), [...beforeTwo, "two", "heard two"]],
      "a bit of an unfiled row": [unfiled, ({ inbox }) => flip(inbox[1][1][2][0]), beforeTwo],
      "an entry": [unfiled, ({ inbox }) => inbox[1].fill("junk", 1), beforeTwo],
      "a missing entry": [unfiled, ({ inbox }) => inbox.splice(1, 1), beforeTwo],
      "the last entry": [unfiled, ({ inbox }) => inbox[2].fill(null, 1), [...beforeTwo, "two"]],
      "the name in the last entry": [
        unfiled,
        ({ inbox }) => Object.assign(inbox[2][1][1], { log: "t9" }),
        [...beforeTwo, "two"],
      ],
    };
    const [seen, wanted] = [{}, {}];
    for (const [name, [sound, spoil, good]] of Object.entries(cases)) {
      const stores = structuredClone(sound);
      spoil(stores);
      await restoreDatabase(DATABASE + name, 2, stores);
      const graph = open(name);
      const errors = [await graph.getState(thread()).catch((error) => error)];
      await graph.checkpointer.listThreads();
      errors.push(await graph.getState(thread()).catch((error) => error));
      await graph.checkpointer.recoverThread("t1");
      // Where an entry has lost its name, any thread that it could have been for is suspect.
      if (/^(an|the .*) entry/.test(name)) await graph.checkpointer.recoverThread("t2");
      seen[name] = [
        errors.map(({ code, message }) => message?.includes('thread "t1"') && code),
        contents(await graph.invoke({ messages: "on" }, thread())),
        contents((await graph.getState(thread("t2"))).values),
      ];
      wanted[name] = [Array(2).fill("DAMAGED_RECORD"), [...good, "on", "heard on"], ["apart", "heard apart"]];
    }
    return [seen, wanted];
  },

  async "the inbox is filed once the writing stops, by the writer or else by a reader"(lib) {
    const [graph, releaseTimers] = [chat(lib, new lib.IndexedDBSaver({ name: "writer" })), holdTimers()];
    await graph.invoke({ messages: "one" }, thread());
    const left = await dumpDatabase(`${DATABASE}writer`);
    releaseTimers();
    await restoreDatabase(`${DATABASE}reader`, 2, left);
    const reader = chat(lib, new lib.IndexedDBSaver({ name: "reader" }));
    const { values } = await reader.getState(thread());
    for (const name of ["writer", "reader"]) await untilFiled(DATABASE + name);
    const again = await Promise.all([graph, reader].map((each) => each.getState(thread())));
    return [
      [left.inbox.length, contents(values), ...again.map(({ values }) => contents(values))],
      [2, ...Array(3).fill(["one", "heard one"])],
    ];
  },

  async "a saver that has not yet heard of another's change does not act on what it remembers"(lib) {
    const { postMessage } = BroadcastChannel.prototype;
    BroadcastChannel.prototype.postMessage = () => {};
    const ask = ({ value }, runtime) => ({ log: [value ? runtime.interrupt("?") : "ran"] });
    const open = () => pipeline(lib, { ask }, { checkpointer: new lib.IndexedDBSaver({ name: "unheard" }) });
    const [mine, other] = [open(), open()];
    const seen = [];
    for (const [theirs, own] of [
      [() => other.invoke({}, thread()), {}],
      [() => other.invoke({}, thread()), null],
      [() => other.invoke({ value: true }, thread()), new lib.Command({ resume: "yes" })],
      [() => other.checkpointer.deleteThread("t1"), {}],
    ]) {
      await mine.getState(thread());
      await theirs();
      seen.push((await mine.invoke(own, thread())).log.join());
    }
    BroadcastChannel.prototype.postMessage = postMessage;
    return [seen, ["ran,ran", "ran,ran,ran", "ran,ran,ran,yes", "ran"]];
  },

  async "a run that starts again gives its reducers the input as it was"(lib) {
    const { postMessage } = BroadcastChannel.prototype;
    BroadcastChannel.prototype.postMessage = () => {};
    const prepend = (all, more) => more.unshift(...all) && more;
    const State = lib.Annotation.Root({ log: lib.Annotation({ reducer: prepend, default: () => [] }) });
    const open = () =>
      line(lib, State, { idle: () => ({}) }).compile({ checkpointer: new lib.IndexedDBSaver({ name: "again" }) });
    const [mine, other, seen] = [open(), open(), []];
    for (const write of [
      () => mine.invoke({ log: ["new"] }, thread()),
      () => mine.invoke(new lib.Command({ update: { log: ["new"] } }), thread()),
      () => mine.updateState(thread(), { log: ["new"] }),
    ]) {
      await mine.invoke({ log: ["secret"] }, thread());
      await other.checkpointer.deleteThread("t1");
      await write();
      seen.push((await other.getState(thread())).values.log);
    }
    BroadcastChannel.prototype.postMessage = postMessage;
    return [seen, Array(3).fill(["new"])];
  },

  async "pruning and deleting free the rows"(lib) {
    const saver = new lib.IndexedDBSaver({ name: "freed" });
    const graph = chat(lib, saver);
    const rows = async () => {
      const { rows, inbox } = await dumpDatabase(`${DATABASE}freed`);
      return [rows, inbox].flat(Number.POSITIVE_INFINITY).filter((part) => part instanceof Uint8Array).length;
    };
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
