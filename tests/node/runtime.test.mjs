// What the conformance cases leave out: the peer's faults, and threadkeep's own promises.
import assert from "node:assert/strict";
import { test } from "node:test";
import { toStandardJsonSchema } from "@valibot/to-json-schema";
import * as lib from "threadkeep";
import * as v from "valibot";
import { z } from "zod";
import { build, collect, fan, gate, line, logged, mark, marks, tally, thread } from "../conformance/helper.mjs";
import { chat, pipeline } from "../helpers/graphs.mjs";

const { Annotation, Command, MemorySaver, START } = lib;
const saved = () => ({ checkpointer: new MemorySaver() });
const ask = (what) => (_, runtime) => ({ log: [`${what}: ${runtime.interrupt(what)}`] });

test("answers that come in the other order reach the tasks that asked", async () => {
  const graph = fan(lib, logged(lib), { flight: ask("flight"), hotel: ask("hotel") }).compile(saved());
  const [flight, hotel] = (await graph.invoke({}, thread())).__interrupt__;
  await graph.invoke(new Command({ resume: { [hotel.id]: "Ritz" } }), thread());
  assert.deepEqual((await graph.getState(thread())).next, ["flight"]);
  assert.deepEqual(await graph.invoke(new Command({ resume: { [flight.id]: "AF1" } }), thread()), {
    log: ["flight: AF1", "hotel: Ritz"],
  });
});

test("a node that catches its pause still pauses", async () => {
  const careless = (_, runtime) => {
    try {
      return { value: runtime.interrupt("sure?") };
    } catch {
      return { value: "swallowed" };
    }
  };
  const graph = pipeline(lib, { careless });
  const paused = await graph.invoke({}, thread());
  assert.deepEqual([paused.value, paused.__interrupt__[0].value], [undefined, "sure?"]);
  assert.equal((await graph.invoke(new Command({ resume: "yes" }), thread())).value, "yes");
});

test("an answer is used once", async () => {
  const graph = pipeline(lib, {
    form: (_, runtime) => ({ log: [runtime.interrupt("name?"), runtime.interrupt("seat?")] }),
  });
  await graph.invoke({}, thread());
  await graph.invoke(new Command({ resume: "Ana" }), thread());
  assert.equal((await graph.invoke(null, thread())).__interrupt__[0].value, "seat?");
});

test("a past question can be answered differently", async () => {
  const graph = pipeline(lib, { ask: ask("seat") });
  const { __interrupt__ } = await graph.invoke({}, thread());
  const { config } = await graph.getState(thread());
  await graph.invoke(new Command({ resume: "1A" }), thread());
  assert.deepEqual((await graph.invoke(new Command({ resume: "2B" }), config)).log, ["seat: 2B"]);
  assert.deepEqual((await graph.invoke(new Command({ resume: { [__interrupt__[0].id]: "3C" } }), config)).log, [
    "seat: 3C",
  ]);
});

test("a subgraph's state can be edited, and replayed after its parent has moved on", async () => {
  const runs = tally();
  const inner = pipeline(
    lib,
    {
      first: () => ({ other: runs.hit("first") }),
      second: (state) => ({ value: `${state.value} ${runs.hit("second")}` }),
    },
    { interruptBefore: ["second"] },
  );
  const graph = pipeline(lib, { inner });
  await graph.invoke({ value: "old" }, thread());
  const { state } = (await graph.getState(thread(), { subgraphs: true })).tasks[0];
  await graph.updateState(state.config, { value: "new" });
  assert.equal((await graph.invoke(null, thread())).value, "new 1");
  assert.equal((await graph.invoke(null, state.config)).value, "old 2");
  assert.equal(runs.counts.first, 1);
});

test("a reducer that changes its argument runs once an update, with or without siblings", async () => {
  const State = Annotation.Root({
    items: Annotation({ reducer: (all, one) => all.push(one) && all, default: () => [] }),
  });
  for (const names of [["a"], ["a", "b"]]) {
    const seen = [];
    const builder = fan(lib, State, Object.fromEntries(names.map((name) => [name, () => ({ items: name })])));
    for (const name of names) builder.addConditionalEdges(name, ({ items }) => seen.push([...items]) && lib.END);
    const graph = builder.compile(saved());
    assert.deepEqual((await graph.invoke({}, thread())).items, names);
    assert.deepEqual((await graph.getState(thread())).values.items, names);
    assert.deepEqual(
      seen,
      names.map((name) => [name]),
    );
  }
});

test("after two writes collide, the thread can be read and used", async () => {
  const write = (name) => (state) => (state.value === "clash" ? { other: name } : {});
  const graph = fan(lib, logged(lib, "value", "other"), { a: write("a"), b: write("b") }).compile(saved());
  await assert.rejects(graph.invoke({ value: "clash" }, thread()), {
    name: "InvalidUpdateError",
    code: "INVALID_CONCURRENT_GRAPH_UPDATE",
    message: /"other"/,
  });
  assert.deepEqual((await graph.getState(thread())).values, { log: [], value: "clash" });
  assert.equal((await graph.invoke({ value: "calm" }, thread())).value, "calm");
});

test("an update on a half-finished step keeps the finished task's successors", async () => {
  const graph = build(lib, logged(lib), { ...marks("done", "afterDone", "afterAsk"), ask: ask("sure") })
    .addEdge(START, "done")
    .addEdge(START, "ask")
    .addEdge("done", "afterDone")
    .addEdge("ask", "afterAsk")
    .compile(saved());
  await graph.invoke({}, thread());
  await graph.updateState(thread(), { log: ["stood in"] }, "ask");
  assert.deepEqual((await graph.invoke(null, thread())).log, ["done", "stood in", "afterAsk", "afterDone"]);
});

test("a sibling that finishes just after a failure is saved, and keys survive the failure", async () => {
  const [failed, keys] = [gate(), { fails: [], slow: [] }];
  const fails = (_, { idempotencyKey }) => {
    if (keys.fails.push(idempotencyKey) === 1) throw new Error("once");
  };
  const slow = async (_, { idempotencyKey, signal }) => {
    keys.slow.push(idempotencyKey);
    signal.addEventListener("abort", failed.open);
    return failed.then(mark("slow"));
  };
  const graph = fan(lib, logged(lib), { fails, slow }).compile(saved());
  await assert.rejects(graph.invoke({}, thread()), /once/);
  assert.deepEqual((await graph.invoke(null, thread())).log, ["slow"]);
  assert.deepEqual([keys.fails[1], keys.slow.length], [keys.fails[0], 1]);
  assert.notEqual(keys.slow[0], keys.fails[0]);
});

test("runs on one thread take turns in the order of their calls", async () => {
  const graph = pipeline(lib, { wait: async () => ({}) });
  const turns = Array.from({ length: 50 }, (_, turn) => turn);
  const results = await Promise.all(turns.map((turn) => graph.invoke({ log: [turn] }, thread())));
  assert.deepEqual(results.at(-1).log, turns);
});

test("a node that writes to its own thread is told so", async () => {
  let graph;
  for (const write of [() => graph.updateState(thread(), { value: 1 }), () => graph.invoke({}, thread())]) {
    graph = pipeline(lib, { write: () => Promise.resolve().then(write) });
    await assert.rejects(graph.invoke({}, thread()), { code: "THREAD_BUSY" });
  }
});

test("a stream that nobody reads does not hold the thread, and leaving one aborts its run", async () => {
  const [started, aborted] = [gate(), gate()];
  const graph = pipeline(lib, {
    a: mark("a"),
    b: ({ value }, { signal }) =>
      value && new Promise(() => started.open(signal.addEventListener("abort", aborted.open))),
  });
  await graph.stream({}, thread());
  for await (const _ of await graph.stream({ value: "hang" }, thread())) if (await started.then(() => true)) break;
  await aborted;
  assert.deepEqual((await graph.invoke({ value: null }, thread())).log, ["a", "a", "a"]);
});

test("a failure arrives after the chunks before it", async () => {
  const seen = [];
  const graph = pipeline(lib, { a: mark("a"), b: () => Promise.reject(new Error("late")) });
  const stream = await graph.stream({}, thread());
  await graph.getState(thread());
  await assert.rejects(async () => {
    for await (const chunk of stream) seen.push(chunk);
  }, /late/);
  assert.deepEqual(seen, [{ a: { log: ["a"] } }]);
});

test("plain messages are streamed, under the ids that they are saved with", async () => {
  const graph = chat(lib, new MemorySaver());
  const [[message]] = await collect(graph.stream({ messages: "Hi" }, thread("t1", { streamMode: "messages" })));
  assert.deepEqual(message, (await graph.getState(thread())).values.messages[1]);
});

test("maxConcurrency bounds the tasks that run at once", async () => {
  let [running, most] = [0, 0];
  const work = async () => {
    most = Math.max(most, ++running);
    await new Promise(setImmediate);
    running--;
  };
  await fan(lib, logged(lib), { a: work, b: work, c: work, d: work }).compile().invoke({}, { maxConcurrency: 2 });
  assert.equal(most, 2);
});

for (const [library, fields] of [
  ["zod", { tags: z.array(z.string()).default([]), nights: z.coerce.number().min(1) }],
  [
    "valibot",
    { tags: v.optional(v.array(v.string()), []), nights: v.pipe(v.unknown(), v.transform(Number), v.minValue(1)) },
  ],
]) {
  test(`${library} checks, converts and gives each run its own default`, async () => {
    const graph = line(lib, new lib.StateSchema(fields), { tag: ({ tags }) => void tags.push("mine") }).compile();
    for (const _ of [1, 2]) assert.deepEqual(await graph.invoke({ nights: "2" }), { tags: ["mine"], nights: 2 });
    await assert.rejects(graph.invoke({ nights: 0 }), { code: "INVALID_UPDATE", message: /nights/ });
  });
}

test("an object schema is a state, and an asynchronous schema is awaited", async () => {
  const State = z.object({
    sku: z
      .string()
      .refine(async (sku) => sku !== "gone")
      .transform((sku) => `${sku}!`),
  });
  const graph = line(lib, State, { swap: ({ sku }) => ({ sku: sku === "a!" ? "b" : "gone" }) }).compile();
  assert.deepEqual(await graph.invoke({ sku: "a" }), { sku: "b!" });
  await assert.rejects(graph.invoke({ sku: "c" }), { code: "INVALID_UPDATE" });
});

test("a valibot schema describes a tool once it is wrapped", () => {
  const [model, schema] = [new lib.ChatModel({ model: "m" }), v.object({ city: v.string() })];
  assert.throws(() => model.bindTools([{ name: "fare", schema }]), /toStandardJsonSchema/);
  model.bindTools([{ name: "fare", schema: toStandardJsonSchema(schema) }]);
});

test("what is not supported is refused by name", async () => {
  const builder = () => line(lib, logged(lib), marks("a"));
  const refused = (name) => ({ code: "UNSUPPORTED_OPTION", message: new RegExp(name) });
  assert.throws(() => builder().addNode("b", mark("b"), { cachePolicy: {} }), refused("cachePolicy"));
  assert.throws(() => builder().compile({ cache: {} }), refused("cache"));
  await assert.rejects(
    builder()
      .compile()
      .invoke({}, { outputKeys: ["log"] }),
    refused("outputKeys"),
  );
  await assert.rejects(collect(builder().compile().stream({}, { streamMode: "debug" })), refused("debug"));
  assert.deepEqual(
    await builder()
      .compile()
      .invoke({}, { tags: ["x"], metadata: { f() {} }, runName: "r" }),
    { log: ["a"] },
  );
});

test("a route to nowhere is an error that names it", async () => {
  await assert.rejects(
    line(lib, logged(lib), marks("a"))
      .addConditionalEdges("a", () => "tpyo")
      .compile()
      .invoke({}),
    /"tpyo"/,
  );
});

test("names stay text in a Mermaid chart", () => {
  const chart = line(lib, logged(lib), marks("end", 'say "hi" <b>')).compile().getGraph().drawMermaid();
  assert.match(chart, /__start__ --> __node_1__;/);
  assert.match(chart, /__node_2__\("say #34;hi#34; #60;b#62;"\)/);
});

test("a subgraph's work is not repeated after a sibling's failure, or on a retry", async () => {
  const runs = tally();
  const slow = (_, { signal }) =>
    new Promise((resolve) => runs.hit("slow") && signal.addEventListener("abort", () => resolve({})));
  const fails = () => new Promise((resolve, reject) => setImmediate(runs.hit("fails") === 1 ? reject : resolve));
  const beside = fan(lib, logged(lib), { inner: pipeline(lib, { slow }, {}), fails }).compile(saved());
  await assert.rejects(beside.invoke({}, thread()));
  await beside.invoke(null, thread());

  const paying = pipeline(lib, { pay: () => ({ value: runs.hit("pay") }) }, {});
  const outer = (state, runtime) =>
    paying
      .invoke(state, runtime)
      .then((result) => (runs.hit("outer") === 1 ? Promise.reject(new Error("once")) : result));
  await pipeline(lib, { outer: [outer, { retryPolicy: { initialInterval: 0, jitter: false } }] }).invoke({}, thread());
  assert.deepEqual(runs.counts, { slow: 1, fails: 2, pay: 1, outer: 2 });
});

test("a value that throws when it is read fails its own run and no other", async () => {
  const hostile = {
    get broken() {
      throw new Error("unreadable");
    },
  };
  const graph = pipeline(lib, { read: mark("read") });
  const sending = line(lib, logged(lib), marks("a"))
    .addConditionalEdges(START, () => new lib.Send("a", hostile))
    .compile();
  await assert.rejects(collect(sending.stream({}, { streamMode: "messages" })), /unreadable/);
  await assert.rejects(
    collect(pipeline(lib, { write: () => ({ value: hostile }) }).stream({}, thread("t1", { durability: "exit" }))),
    /unreadable/,
  );
  assert.deepEqual((await graph.invoke({}, thread())).log, ["read"]);
});

test("an option of the wrong type is refused by its name", async () => {
  const graph = pipeline(lib, { a: () => ({}) });
  const refuses = (call, message) => assert.rejects(call, { code: "INVALID_ARGUMENT", message });
  await refuses(graph.invoke({}, { ...thread(), durability: "soon" }), /"durability".*sync or async or exit/);
  await refuses(graph.invoke({}, { ...thread(), interruptBefore: [7] }), /"breakpoints"/);
  await refuses(graph.getState({ configurable: { thread_id: "t", checkpoint_ns: 7 } }), /checkpoint_ns/);
  await refuses(graph.getState({ configurable: { thread_id: "t", checkpoint_id: 7 } }), /"configurable"/);
  await refuses(graph.getStateHistory(thread(), { limit: "3" }).next(), /"limit"/);
  const retryPolicy = { maxAttempts: "3" };
  const builder = new lib.StateGraph(lib.MessagesAnnotation).addNode("a", () => ({}), { retryPolicy });
  assert.throws(() => builder.addEdge(lib.START, "a").compile(), { message: /"maxAttempts"/ });
});
