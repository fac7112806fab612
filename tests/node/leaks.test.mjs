import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { test } from "node:test";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { collect, thread } from "../conformance/helper.mjs";
import { chat } from "../helpers/graphs.mjs";

let memory;
WebAssembly.Instance = class extends WebAssembly.Instance {
  constructor(...parts) {
    super(...parts);
    memory ??= this.exports.memory;
  }
};
const lib = await import("threadkeep");
await lib.ready();
setFlagsFromString("--expose-gc");
const collectGarbage = runInNewContext("gc");

/** Each kind of ending, on a new graph and a new saver, whose node refers back to its graph. */
async function runOnce(number) {
  const controller = new AbortController();
  const endings = [
    () => ({ messages: [["ai", graph.name ?? "x".repeat(2000)]] }),
    (_, runtime) => runtime.interrupt("wait"),
    () => Promise.reject(new Error("no")),
    () => new Promise(() => controller.abort()),
  ];
  const graph = chat(lib, new lib.MemorySaver(), endings[number % endings.length]);
  const run =
    number % 3
      ? graph.invoke({ messages: "Hi" }, thread("t1", { signal: controller.signal }))
      : collect(graph.stream({ messages: "Hi" }, thread("t1", { signal: controller.signal })));
  await run.catch((error) => assert.match(error.message, /^no$|aborted/));
  assert.ok((await collect(graph.getStateHistory(thread()))).length > 0);
}

async function usageAfter(runs) {
  for (let number = 0; number < runs; number++) {
    await runOnce(number);
    // Finalizers run between tasks. Without this, the figures would depend on when the collector chose to run.
    for (let pass = 0; pass < 3 && number % 500 === 499; pass++)
      await new Promise((resolve) => setImmediate(resolve, collectGarbage()));
  }
  return { wasm: memory.buffer.byteLength, heap: process.memoryUsage().heapUsed };
}

test("10,000 runs grow neither the wasm's memory nor the heap", async () => {
  const [warm, later] = [await usageAfter(3000), await usageAfter(10_000)];
  assert.ok(later.wasm - warm.wasm <= 256 * 1024, `wasm: ${warm.wasm} to ${later.wasm}`);
  assert.ok(later.heap - warm.heap <= 1024 * 1024, `heap: ${warm.heap} to ${later.heap}`);
});

test("a large memory grows in few steps, since Node collects garbage at each", async () => {
  const [store, sizes] = [new lib.InMemoryStore(), new Set()];
  for (let key = 0; memory.buffer.byteLength < 100e6; key++) {
    await store.put(["files"], key, { text: randomBytes(15_000).toString("base64") });
    if (memory.buffer.byteLength > 20e6) sizes.add(memory.buffer.byteLength);
  }
  assert.ok(sizes.size > 0 && sizes.size < 30, `It grew ${sizes.size} times.`);
});
