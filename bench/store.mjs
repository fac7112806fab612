// The long-term store in memory, beside LangGraph.js's. Items are shared evenly among a hundred people.
import assert from "node:assert/strict";
import * as peer from "@langchain/langgraph";
import * as ours from "threadkeep";
import { compare, times, timing } from "./compare.mjs";

const [SIZES, PEOPLE] = [[1000, 10_000], 100];

const namespaceOf = (place) => ["people", `p${place % PEOPLE}`, "notes"];
const put = (store, place) =>
  store.put(namespaceOf(place), `note${place}`, { text: `Note ${place} says what they like.`, rank: place });

function inNode({ Annotation, StateGraph, START }, store, use) {
  const graph = new StateGraph(Annotation.Root({ unused: Annotation() }))
    .addNode("use", (_, runtime) => use(runtime.store))
    .addEdge(START, "use")
    .compile({ store });
  return () => graph.invoke({ unused: 0 });
}

const PLACES = [
  ["", (_, store, use) => () => use(store)],
  [", in a node", inNode],
];

/** Times `count` calls of `work` on a full store. */
async function row(name, count, work, places = PLACES) {
  for (const [suffix, within] of places)
    await compare(name + suffix, SIZES, [ours, peer], async (lib, size) => {
      const store = new lib.InMemoryStore();
      await Promise.all(times(size, (place) => put(store, place)));
      return timing(
        within(lib, store, async (given) => {
          for (let place = 0; place < count; place++) await work(given, place, size);
        }),
      );
    });
}

await row("1,000 puts", 1000, put);
await row("1,000 gets", 1000, async (store, place) =>
  assert.equal((await store.get(namespaceOf(place), `note${place}`)).value.rank, place),
);
await row("100 searches of one person", 100, async (store, place) =>
  assert.equal((await store.search(namespaceOf(place))).length, 10),
);
await row("a search of everyone", 1, async (store) => assert.equal((await store.search(["people"])).length, 10));
await row("a search of everyone, with a filter", 1, async (store, _, size) =>
  assert.equal((await store.search(["people"], { filter: { rank: { $gte: size - 5 } } })).length, 5),
);
// In a node, the peer's throws.
await row(
  "a list of namespaces",
  1,
  async (store) => assert.equal((await store.listNamespaces()).length, PEOPLE),
  PLACES.slice(0, 1),
);
