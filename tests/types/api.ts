// Compiled against the built declarations. Each `@ts-expect-error` fails the check if its line compiles.

import type { ChatOpenAI } from "@langchain/openai";
import {
  AIMessage,
  Annotation,
  type BaseMessage,
  ChatModel,
  Command,
  createAgent,
  END,
  type GraphNode,
  MemorySaver,
  MessagesAnnotation,
  MessagesValue,
  Overwrite,
  ReducedValue,
  Send,
  START,
  StateGraph,
  StateSchema,
  ToolNode,
  tool,
  toolsCondition,
} from "threadkeep";
import * as v from "valibot";
import { z } from "zod";

type Same<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;
const is =
  <Wanted>() =>
  <Given>(_: Given & (Same<Given, Wanted> extends true ? unknown : never)) => {};

const Order = Annotation.Root({
  ...MessagesAnnotation.spec,
  status: Annotation<"new" | "paid">,
  note: Annotation<string>(),
  items: Annotation<string[], string>({ reducer: (all, one) => [...all, one], default: () => [] }),
});
declare const foreign: ChatOpenAI;
const apart: GraphNode<typeof Order> = (state) => ({ note: state.status });

const builder = new StateGraph(Order)
  .addNode("pay", async (state) => {
    is<string[]>()(state.items);
    return { status: "paid", items: "tea", messages: [["ai", "Paid."], new AIMessage("Thanks.")] };
  })
  .addNode("silent", () => {})
  .addNode("foreign", async (state) => ({ messages: [await foreign.invoke(state.messages)] }))
  .addNode("declared", (): Command => new Command({ update: { note: "" }, goto: "pay" }))
  .addNode("jump", (state) =>
    state.note ? new Command({ update: { items: new Overwrite(["tea"]) }, goto: "pay" }) : { note: "none" },
  )
  .addNode("box", ({ sku }: { sku: string }, runtime) => ({ note: sku + runtime.interrupt<string>("sure?") }))
  .addNode("apart", apart)
  .addNode("tools", new ToolNode([]))
  .addEdge(START, "pay")
  .addEdge(["pay", "silent"], "jump")
  .addConditionalEdges("pay", (state) => state.items.map((sku) => new Send("box", { sku })))
  .addConditionalEdges("jump", (state) => (state.note ? "pay" : END))
  .addConditionalEdges("box", (state) => state.status, { new: "pay", paid: END })
  .addConditionalEdges("apart", toolsCondition, ["tools", END]);

// @ts-expect-error a misspelt key beside a right one
builder.addNode("bad", () => ({ note: "", stauts: "paid" }));
// @ts-expect-error a misspelt key in a promise
builder.addNode("bad", async () => ({ note: "", itmes: "tea" }));
// @ts-expect-error a misspelt key in a Command
builder.addNode("bad", () => new Command({ update: { note: "", itmes: "tea" } }));
// @ts-expect-error a value of the wrong type
builder.addNode("bad", () => ({ status: "lost" }));
// @ts-expect-error a misspelt read
builder.addNode("bad", (state) => ({ note: state.ntoe }));
// @ts-expect-error a misspelt node
builder.addEdge("pay", "jmup");
// @ts-expect-error a misspelt node in a path map
builder.addConditionalEdges("pay", () => "a", { a: "jmup" });
// @ts-expect-error a misspelt node from a router
builder.addConditionalEdges("pay", (state) => (state.note ? "jmup" : END));
// @ts-expect-error a misspelt breakpoint
builder.compile({ interruptBefore: ["jmup"] });

const graph = builder.compile({ checkpointer: new MemorySaver() });
const config = { configurable: { thread_id: "1" } };
is<BaseMessage[]>()((await graph.invoke({ items: "mug" }, config)).messages);
await graph.invoke(new Command({ resume: "yes" }), config);
is<string>()((await graph.getState(config)).values.note);
for await (const chunk of await graph.stream(null, config))
  is<string | undefined>()(chunk.pay?.note as string | undefined);
for await (const [mode, chunk] of await graph.stream(null, { streamMode: ["values", "messages"] }))
  if (mode === "values") is<string>()(chunk.note);
// @ts-expect-error a misspelt input
await graph.invoke({ itmes: "mug" });
// @ts-expect-error a misspelt node to stand in for
await graph.updateState(config, { note: "" }, "jmup");

const Stay = new StateSchema({
  messages: MessagesValue,
  nights: z.number().default(1),
  guest: v.string(),
  tags: new ReducedValue(z.array(z.string()).default([]), {
    inputSchema: z.string(),
    reducer: (all, one) => [...all, one],
  }),
});
const stay = new StateGraph({
  state: Stay,
  output: new StateSchema({ nights: z.number() }),
  context: z.object({ tier: z.string() }),
})
  .addNode("extend", (state, runtime) => ({ nights: state.nights + 1, tags: state.guest + runtime.context.tier }))
  .addNode("inner", graph)
  .compile();
is<number>()((await stay.invoke({ guest: "Ana" })).nights);
// @ts-expect-error the output schema leaves it out
(await stay.invoke({})).guest;

const fare = tool(({ city }) => city.length, { name: "fare", schema: z.object({ city: z.string() }) });
is<number>()(await fare.invoke({ city: "Graz" }));
const model = new ChatModel({ model: "m" });
is<number>()((await model.withStructuredOutput(z.object({ n: z.number() })).invoke("Hi")).n);
is<BaseMessage[]>()((await createAgent({ model, tools: [fare] }).invoke({ messages: [["user", "Hi"]] })).messages);
