// The graph that wrote `fixtures/format-1`: a fork, then a pause inside a subgraph beside a finished send.
import { build, line, logged, mark, thread } from "../conformance/helper.mjs";
import { richValues } from "./rich-values.mjs";

export function fixtureGraph(lib, checkpointer) {
  const seating = line(lib, logged(lib, "seat"), {
    ask: (_, runtime) => ({ seat: runtime.interrupt({ free: ["1A"] }) }),
  }).compile();
  return build(lib, logged(lib, "value", "seat"), {
    fare: mark("fare"),
    bag: ({ kg }) => ({ log: [`bag ${kg}`] }),
    seating,
  })
    .addEdge(lib.START, "fare")
    .addConditionalEdges("fare", ({ value }) => (value ? ["seating", new lib.Send("bag", { kg: 9 })] : lib.END))
    .compile({ checkpointer });
}

export async function writeFixture(lib, checkpointer) {
  const graph = fixtureGraph(lib, checkpointer);
  await graph.invoke({ log: ["first"] }, thread("trip"));
  const { config } = await graph.getState(thread("trip"));
  await graph.invoke({ log: ["abandoned"] }, thread("trip"));
  await graph.invoke({ value: richValues(lib) }, { ...config, metadata: { title: "To Graz" } });
}

/** What a build finds in the fixture, and what it ends with on carrying on. */
export async function openFixture(lib, checkpointer) {
  const graph = fixtureGraph(lib, checkpointer);
  const steps = [];
  for await (const { metadata } of graph.getStateHistory(thread("trip"))) steps.push(metadata.step);
  const [{ status, metadata }] = await checkpointer.listThreads();
  const asked = (await graph.getState(thread("trip"))).tasks[0].interrupts[0].value;
  const { value, ...end } = await graph.invoke(new lib.Command({ resume: "1A" }), thread("trip"));
  return { value, found: { steps, status, metadata, asked, end } };
}

export const FOUND = {
  steps: [4, 3, 2, 4, 3, 2, 1, 0, -1],
  status: "paused",
  metadata: { title: "To Graz" },
  asked: { free: ["1A"] },
  end: { log: ["first", "fare", "fare", "first", "fare", "fare", "bag 9"], seat: "1A" },
};
