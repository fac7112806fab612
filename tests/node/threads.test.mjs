import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import * as lib from "threadkeep";
import { gate, thread } from "../conformance/helper.mjs";
import { FOUND, openFixture } from "../helpers/fixture-graph.mjs";
import { chat } from "../helpers/graphs.mjs";
import { richValues } from "../helpers/rich-values.mjs";

const archive = readFileSync(new URL("../fixtures/format-1/trip.jsonl", import.meta.url), "utf8");

test("an archive of format 1 opens whole, however an editor has saved it", async () => {
  const crlf = archive.replaceAll("\n", "\r\n");
  const utf16 = Buffer.from(`\ufeff${crlf}`, "utf16le");
  for (const file of [
    archive,
    `\ufeff${crlf}\r\n\r\n`,
    archive.trim(),
    Buffer.from(archive),
    new Blob([archive]),
    utf16,
  ]) {
    const saver = new lib.MemorySaver();
    assert.equal(await saver.importThread(file), "trip");
    assert.deepEqual(await openFixture(lib, saver), { value: richValues(lib), found: FOUND });
  }
});

test("a bad file imports nothing, and names the cause", async () => {
  const lines = archive.split("\n");
  const cases = [
    ["", /not the heading/],
    ['{"messages":[]}', /not the heading/],
    [lines.slice(0, 5).join("\n"), /cut short/],
    [archive.replace("abandoned", "abandonee"), /checksum does not match/],
    [lines.with(3, "{oops").join("\n"), /line 4 is not a record/],
    [archive.replace('"version":1', '"version":2'), /format 2/],
  ];
  for (const [file, message] of cases) {
    const saver = new lib.MemorySaver();
    await assert.rejects(saver.importThread(file), { message });
    assert.deepEqual(await saver.listThreads(), []);
  }
});

test("an import never replaces a thread", async () => {
  const saver = new lib.MemorySaver();
  await chat(lib, saver).invoke({ messages: "mine" }, thread("trip"));
  await assert.rejects(saver.importThread(archive), { code: "THREAD_EXISTS" });
  assert.equal(await saver.importThread(archive, { threadId: "copy" }), "copy");
  assert.equal((await chat(lib, saver).getState(thread("trip"))).values.messages[0].content, "mine");
});

test("threads are listed in pages, newest first, with their metadata", async (t) => {
  t.mock.timers.enable({ apis: ["Date"], now: 1000 });
  const saver = new lib.MemorySaver();
  for (const id of ["a", "b", "c", "a"]) {
    t.mock.timers.tick(id === "c" ? 0 : 10);
    await chat(lib, saver).invoke({ messages: "Hi" }, thread(id, { metadata: { title: id } }));
  }
  const first = await saver.listThreads({ limit: 2 });
  const all = [...first, ...(await saver.listThreads({ before: first.at(-1) }))];
  assert.deepEqual(
    all.map(({ metadata }) => metadata.title),
    ["a", "c", "b"],
  );
  assert.deepEqual(all[0], {
    threadId: "a",
    createdAt: new Date(1010),
    updatedAt: new Date(1030),
    status: "idle",
    metadata: { title: "a" },
  });
  assert.deepEqual((await saver.expireThreads({ idleMs: 5 })).sort(), ["b", "c"]);
});

test("a watcher hears of its thread until it stops", async () => {
  const [saver, heard] = [new lib.MemorySaver(), gate()];
  let calls = 0;
  const stop = saver.watchThread("mine", () => heard.open(calls++));
  await chat(lib, saver).invoke({ messages: "Hi" }, thread("other"));
  assert.equal(calls, 0);
  await chat(lib, saver).invoke({ messages: "Hi" }, thread("mine"));
  await heard;
  stop();
  const before = calls;
  await saver.deleteThread("mine");
  assert.equal(calls, before);
});

test("names that Rust could not tell apart are refused", async () => {
  await assert.rejects(chat(lib, new lib.MemorySaver()).invoke({ messages: "Hi" }, thread("\ud83e")), {
    code: "INVALID_ARGUMENT",
  });
});

test("without IndexedDB, its saver says so", async () => {
  await assert.rejects(chat(lib, new lib.IndexedDBSaver()).invoke({ messages: "Hi" }, thread()), {
    code: "STORAGE_DENIED",
  });
});
