import { startProvider, streamOf } from "../helpers/provider.mjs";
import { expect, test } from "./fixtures.mjs";

const THREAD = { configurable: { thread_id: "t1" } };

const wasmFetched = (page) =>
  page.evaluate(() => performance.getEntriesByType("resource").flatMap(({ name }) => name.match(/[\w-]+\.wasm/) ?? []));

test("a model that is first made inside a running node moves the run to the whole wasm", async ({ openTab }) => {
  const [page, provider] = [await openTab(), await startProvider(() => streamOf("Hello."))];
  await page.route("**/llm/**", async (route) =>
    route.fulfill({ response: await route.fetch({ url: `${provider.baseUrl}/chat/completions` }) }),
  );
  await page.evaluate(async (config) => {
    const reply = async ({ messages }, runtime) => {
      if (messages.length === 1) return { messages: [["ai", "x".repeat(3_000_000)]] };
      return { messages: [await new lib.ChatModel({ baseUrl: "/llm", model: "m" }).invoke("Hi", runtime)] };
    };
    window.graphs = [new lib.MemorySaver(), new lib.IndexedDBSaver()].map((saver) => chat(lib, saver, reply));
    for (const graph of graphs) await graph.invoke({ messages: "One" }, config);
  }, THREAD);
  expect(await wasmFetched(page)).toEqual(["threadkeep-core.wasm"]);

  const seen = await page.evaluate(async (config) => {
    await Promise.all(graphs.map((graph) => graph.invoke({ messages: "Two" }, config)));
    const states = await Promise.all(graphs.map((graph) => graph.getState(config)));
    return states.map(({ values }) => values.messages.map(({ content }) => content.slice(0, 6)));
  }, THREAD);
  provider.stop();
  expect(seen).toEqual(Array(2).fill(["One", "xxxxxx", "Two", "Hello."]));
  expect(await wasmFetched(page)).toEqual(["threadkeep-core.wasm", "threadkeep.wasm"]);
});

test("a program that makes a saver and a model together loads one wasm", async ({ openTab }) => {
  const page = await openTab();
  await page.evaluate(async (config) => {
    const graph = chat(lib, new lib.MemorySaver());
    new lib.ChatModel({ model: "m" });
    await graph.invoke({ messages: "Hi" }, config);
  }, THREAD);
  expect(await wasmFetched(page)).toEqual(["threadkeep.wasm"]);
});

test("a wasm of another build is refused, and the core carries on", async ({ openTab }) => {
  const page = await openTab();
  await page.route("**/threadkeep.wasm", (route) => route.fulfill({ path: "build/wasm/threadkeep-chat.wasm" }));
  const seen = await page.evaluate(async (config) => {
    const graph = chat(lib, new lib.MemorySaver());
    await graph.invoke({ messages: "Hi" }, config);
    const { code } = await new lib.ChatModel({ model: "m" }).estimateTokens("Hi").catch((error) => error);
    return [code, (await graph.invoke({ messages: "Hi" }, config)).messages.length];
  }, THREAD);
  expect(seen).toEqual(["WASM_UNAVAILABLE", 4]);
});

test("a panic in the core rejects every pending call", async ({ openTab }) => {
  const page = await openTab(() => {
    const { instantiate } = WebAssembly;
    WebAssembly.instantiate = async (...given) => {
      window.instance = await instantiate(...given);
      return window.instance;
    };
  });
  const codes = await page.evaluate(async (config) => {
    const started = helper.gate();
    const graph = chat(lib, new lib.MemorySaver(), () => new Promise(() => started.open()));
    const codeOf = (call) => call.catch((error) => error.code);
    const pending = codeOf(graph.invoke({ messages: "Hi" }, config));
    await started;
    // With all of the address space taken, Rust's next large allocation panics.
    const { memory } = instance.exports;
    memory.grow(65_536 - memory.buffer.byteLength / 65_536);
    const input = Array.from({ length: 5000 }, (_, n) => `${n}`.repeat(50));
    const runs = input.map((messages, n) => codeOf(graph.invoke({ messages }, helper.thread(`t${n + 2}`))));
    return [await pending, ...new Set(await Promise.all(runs))];
  }, THREAD);
  expect(codes).toEqual(["INTERNAL_ERROR", "INTERNAL_ERROR"]);
});
