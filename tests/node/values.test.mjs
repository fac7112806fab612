import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import * as lib from "threadkeep";
import { collect, thread } from "../conformance/helper.mjs";
import { chat, pipeline } from "../helpers/graphs.mjs";
import { seeded } from "../helpers/random.mjs";
import { richValues } from "../helpers/rich-values.mjs";

const keeper = (checkpointer = new lib.MemorySaver()) => pipeline(lib, { keep: () => ({}) }, { checkpointer });

/** The same thread in a saver that has only its stored form. */
async function reloaded(graph, make = keeper) {
  const saver = new lib.MemorySaver();
  await saver.importThread(await graph.checkpointer.exportThread("t1"));
  return make(saver);
}

const stored = async (graph) => (await (await reloaded(graph)).getState(thread())).values;

for (const [name, value] of Object.entries(richValues(lib))) {
  test(`${name} comes back as it went in`, async () => {
    const graph = keeper();
    await graph.invoke({ value }, thread());
    assert.deepEqual((await stored(graph)).value, value);
  });
}

test("long texts that differ in one character come back apart, at every checkpoint", async () => {
  const long = (mark) => `${'say "\\ 🧳\n'.repeat(4000)}${mark}\ud83e`;
  const values = [
    long("a"),
    long("b"),
    { [long("a")]: [long("a"), "short", long("a")], tagged: new Set([long("c")]) },
    Array.from({ length: 40 }, (_, place) => long(place % 30)),
    // What stands in for a long text while it is encoded, as a value, a key and the end of a text.
    ["threadkeep:gap", long("e")],
    { "threadkeep:gap": long("f") },
    ['"threadkeep:gap', long("g")],
    new lib.HumanMessage({ content: [{ type: "image_url", image_url: { url: long("d") } }] }),
  ];
  const graph = keeper();
  for (const value of values) await graph.invoke({ value }, thread());
  const history = await collect((await reloaded(graph)).getStateHistory(thread()));
  const ends = history.filter(({ next }) => next.length === 0).reverse();
  assert.deepEqual(
    ends.map(({ values }) => values.value),
    values,
  );
});

test("an instance comes back as its plain data, and an invalid date as one", async () => {
  const graph = keeper();
  await graph.invoke(
    {
      value: new (class {
        total = 12;
      })(),
      other: [new URL("https://shop.example/"), new Date(Number.NaN)],
    },
    thread(),
  );
  const { value, other } = await stored(graph);
  assert.deepEqual([value, other[0], other[1].getTime()], [{ total: 12 }, "https://shop.example/", Number.NaN]);
});

test("what cannot be stored is refused with its path, and the thread stays usable", async () => {
  const cycle = { items: [{}] };
  cycle.items[0].cart = cycle;
  const deep = Array.from({ length: 1000 }).reduce((inner) => [inner], []);
  const explosive = Array.from({ length: 60 }).reduce((inner) => [inner, inner], "x".repeat(1000));
  const cases = [
    [cycle, /value\.items\[0\]\.cart: it refers back/],
    [{ on: { click() {} } }, /value\.on\.click: it is a function/],
    [[1, Symbol("s")], /value\[1\]: it is a symbol/],
    [{ pending: Promise.resolve() }, /value\.pending: it is a Promise/],
    [
      {
        get broken() {
          throw new Error("no");
        },
      },
      /value\.broken: reading it threw no/,
    ],
    [deep, /value\[0\]\[0\].*400 levels/],
    [explosive, /larger than 100 MB/],
  ];
  for (const [bad, message] of cases) {
    const graph = pipeline(lib, { write: ({ other }) => (other ? { value: bad } : {}) });
    await graph.invoke({ value: { items: [{}] } }, thread());
    await assert.rejects(graph.invoke({ value: bad }, thread()), { code: "UNSTORABLE_VALUE", message });
    await assert.rejects(graph.invoke({ other: true }, thread()), { code: "UNSTORABLE_VALUE", message });
    assert.deepEqual((await graph.invoke({ other: false }, thread())).value, { items: [{}] });
  }
});

test("a change in place is saved, whether the run then ends, pauses or fails", async () => {
  for (const last of [() => ({}), (_, runtime) => runtime.interrupt("wait"), () => Promise.reject(new Error("late"))]) {
    const graph = pipeline(lib, { change: ({ value }) => void value.items.push("added"), last });
    await graph.invoke({ value: { items: [] } }, thread()).catch((error) => assert.equal(error.message, "late"));
    assert.deepEqual((await stored(graph)).value, { items: ["added"] });
  }
});

test("what a reducer or a sibling changes in a value that a node has returned is saved", async () => {
  const stamp = (all, one) => [...all, Object.assign(one, { stamped: true })];
  const State = lib.Annotation.Root({
    all: lib.Annotation({ reducer: stamp, default: () => [] }),
    last: lib.Annotation(),
  });
  const shared = {};
  for (const [nodes, wanted] of [
    [{ a: () => ({ last: shared, all: shared }) }, { stamped: true }],
    [
      {
        a: () => ({ last: shared }),
        b: () => new Promise(setImmediate).then(() => void Object.assign(shared, { late: 1 })),
      },
      { stamped: true, late: 1 },
    ],
  ]) {
    const builder = new lib.StateGraph(State).addNode(nodes);
    for (const name of Object.keys(nodes)) builder.addEdge(lib.START, name);
    const graph = builder.compile({ checkpointer: new lib.MemorySaver() });
    await graph.invoke({}, thread());
    const copy = builder.compile({ checkpointer: new lib.MemorySaver() });
    await copy.checkpointer.importThread(await graph.checkpointer.exportThread("t1"));
    assert.deepEqual((await copy.getState(thread())).values.last, wanted);
  }
});

test("a change in place is saved before the next step", async () => {
  const graph = pipeline(lib, {
    change: ({ value }) => void value.n++,
    reload: async () => ({ other: (await stored(graph)).value }),
  });
  assert.deepEqual((await graph.invoke({ value: { n: 0 } }, thread())).other, { n: 1 });
});

test("changing what was handed out alters neither history nor the next run", async () => {
  const graph = chat(lib, new lib.MemorySaver());
  const spoil = ({ messages }) => {
    for (const message of messages) Object.assign(message, { content: "spoiled" }).additional_kwargs.spoiled = true;
    messages.push("spoiled");
  };
  spoil(await graph.invoke({ messages: "one" }, thread()));
  for await (const values of await graph.stream({ messages: "two" }, thread("t1", { streamMode: "values" })))
    spoil(values);
  spoil((await graph.getState(thread())).values);
  for (const { values } of await collect(graph.getStateHistory(thread()))) spoil(values);
  assert.equal((await graph.invoke({ messages: "three" }, thread())).messages.length, 6);
  assert.doesNotMatch(JSON.stringify(await collect(graph.getStateHistory(thread()))), /spoiled/);
});

function randomValue(random, depth) {
  const some = () => Array.from({ length: random.below(6) }, () => randomValue(random, depth - 1));
  const key = () => random.pick(["a", "b", "c", "7", "30", "$", "$$", "__proto__", "v", ""]);
  const leaves = [
    () => random.below(4),
    () => "text 🧳".repeat(random.below(14)).slice(random.below(2), 90),
    () => random.pick([null, undefined, -0, Number.NaN, 5n, new Date(5)]),
  ];
  const branches = [
    some,
    () => Object.fromEntries(some().map((item) => [key(), item])),
    () => new Map(some().map((item) => [key(), item])),
    () => new lib.AIMessage({ content: "hi", additional_kwargs: random.chance(0.5) ? {} : { list: some() } }),
  ];
  return random.pick(depth > 0 ? [...leaves, ...branches, ...branches] : leaves)();
}

function editInPlace(random, value) {
  if (typeof value === "string") return value + random.pick(["", "\ud83e", "\uddf3", "more"]);
  if (typeof value !== "object" || value === null || value instanceof Date || random.chance(0.05))
    return random.chance(0.3) ? randomValue(random, 2) : value;
  if (value instanceof Map) return value.set(random.pick(["a", "z"]), editInPlace(random, value.get("a")));
  if (value instanceof lib.AIMessage)
    return Object.assign(value, {
      content: editInPlace(random, value.content),
      response_metadata: random.pick([{}, { n: 1 }]),
    });
  for (const key of Object.keys(value))
    if (key !== "__proto__" && random.chance(0.4)) value[key] = editInPlace(random, value[key]);
  if (Array.isArray(value))
    value.splice(random.below(value.length + 1), random.below(3), ...random.some([1, "two", [3]], 0.3));
  else if (random.chance(0.4)) delete value[random.pick(Object.keys(value))];
  else value[random.pick(["a", "z", "1", "12", "$"])] = randomValue(random, 1);
  return value;
}

test("every checkpoint of a randomly edited value reloads as it was, keys in order", async () => {
  const { inspect } = await import("node:util");
  const show = (value) => inspect(value, { depth: null, maxStringLength: null });
  for (let seed = 0; seed < 400; seed++) {
    const [random, seen] = [seeded(seed), []];
    const graph = pipeline(lib, { edit: ({ value }) => ({ value: editInPlace(random, value) }) });
    for (let turn = 0; turn < 6; turn++)
      seen.push(show((await graph.invoke(turn ? {} : { value: randomValue(random, 3) }, thread())).value));
    const ends = (await collect((await reloaded(graph)).getStateHistory(thread()))).filter(
      ({ next }) => next.length === 0,
    );
    assert.deepEqual(ends.map(({ values }) => show(values.value)).reverse(), seen, `seed ${seed}`);
  }
});

test("patches and merges match the fixtures that Rust is held to", async () => {
  const { patches, merges } = JSON.parse(
    readFileSync(new URL("../fixtures/stored-form.json", import.meta.url)),
    (_, value) => {
      const { $, ...fields } = Object(value);
      if ($ === "Map" || $ === "Date") return new globalThis[$](fields.v);
      return $ ? new { human: lib.HumanMessage, ai: lib.AIMessage, remove: lib.RemoveMessage }[$](fields) : value;
    },
  );
  const wanted = JSON.parse(readFileSync(new URL("../fixtures/stored-form.json", import.meta.url))).patches;
  for (const [place, { name, before, after }] of patches.entries()) {
    const graph = pipeline(lib, { edit: () => ({ value: after }) });
    await graph.invoke({ value: before }, thread());
    const last = JSON.parse((await graph.checkpointer.exportThread("t1")).trim().split("\n").at(-2));
    assert.deepEqual(last.checkpoint.changes[0]?.[1] ?? [], wanted[place].patch, name);
  }
  for (const { name, current, update, merged } of merges) {
    if (merged) assert.deepEqual(lib.addMessages(current, update), merged, name);
    else assert.throws(() => lib.addMessages(current, update), { code: "INVALID_UPDATE" }, name);
  }
});
