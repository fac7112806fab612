// Other shapes of work for a model and an agent, in Node, beside LangGraph.js with ChatOpenAI.
import assert from "node:assert/strict";
import { setMaxListeners } from "node:events";
import { trimMessages } from "@langchain/core/messages";
import * as ours from "threadkeep";
import { compare, times, timing } from "./compare.mjs";
import { hostModel } from "./model-host.mjs";
import * as peer from "./peer/agent.js";

await hostModel();
// The peer listens to one signal once for each call.
setMaxListeners(0);

const FARES = "Graz;Linz;Wien;";
const both = [ours, { ...peer, trimMessages }];
const objectOf = (properties) => ({ type: "object", properties, required: Object.keys(properties) });
const city = { type: "string" };
const history = (count) =>
  times(count, (place) => [place % 2 ? "ai" : "human", `Message ${place} asks what a ticket costs. `.repeat(8)]);
const modelOf = (lib) => new lib.ChatModel({ baseUrl: `${origin}/v1`, model: "bench" });
const newThread = () => ({ configurable: { thread_id: crypto.randomUUID() } });

/** The peer has no summaries, so ours makes none unless it is asked to. */
function agentOf(lib, { toolCount = 1, padding = "", summary = false } = {}) {
  const fare = async ({ city }) => `${city};${padding}`;
  const tools = times(toolCount, (place) =>
    lib.tool(fare, { name: `fare${place || ""}`, description: "A fare.", schema: objectOf({ city }) }),
  );
  const checkpointer = new lib.MemorySaver();
  return lib.createAgent({ model: modelOf(lib), tools, checkpointer, ...(lib === ours && { summary }) });
}

const turn = (agent, question, wanted, config) =>
  timing(async () => {
    const { messages } = await agent.invoke({ messages: [["user", question]] }, config ?? newThread());
    assert.ok(messages.at(-1).content.startsWith(wanted));
  });

const onThread = (options) => async (lib, size) => {
  const [agent, config] = [agentOf(lib, options), newThread()];
  await agent.invoke({ messages: [...history(size), ["user", "1"]] }, config);
  return turn(agent, "Fares?", FARES, config);
};

await compare("a turn on a thread of messages", [200, 2000], both, onThread());
await compare("the same, with a summary", [200, 2000, 20_000], [ours], onThread({ summary: {} }));
await compare("calls in one reply", [30, 300], both, (lib, size) => turn(agentOf(lib), `${size} calls`, FARES));
await compare("tools on offer", [50, 500], both, (lib, toolCount) =>
  turn(agentOf(lib, { toolCount }), "Fares?", FARES),
);
await compare("kilobytes in each of three results", [100, 1000], both, (lib, size) => {
  const padding = JSON.stringify(times(size * 25, (place) => ({ train: `RJ ${1e5 + place}`, euros: 1e6 + place })));
  return turn(agentOf(lib, { padding }), "Fares?", "Graz;");
});
await compare('chunks through streamMode "messages"', [500, 5000], both, (lib, size) => {
  const agent = agentOf(lib);
  return timing(async () => {
    let said = "";
    const config = { ...newThread(), streamMode: "messages" };
    for await (const [chunk] of await agent.stream({ messages: [["user", `${size}`]] }, config)) said += chunk.content;
    assert.ok(said.endsWith(`w${size - 1} `));
  });
});
await compare("chunks of Japanese", [500, 5000], both, (lib, size) => {
  const model = modelOf(lib);
  return timing(async () => {
    let said = "";
    for await (const chunk of await model.stream(`${size} Japanese`)) said += chunk.content;
    assert.equal(said, "発送しました。".repeat(size));
  });
});
await compare("records of structured output", [10, 1000], both, (lib, size) => {
  const schema = objectOf({ fares: { type: "array", items: objectOf({ city, euros: { type: "number" } }) } });
  const model = modelOf(lib).withStructuredOutput(schema);
  return timing(async () => assert.equal((await model.invoke(`${size} fares`)).fares.length, size));
});
await compare("messages for trimMessages to halve", [200, 2000], both, async (lib, size) => {
  const { messages } = await agentOf(lib).invoke({ messages: [...history(size - 2), ["user", "1"]] }, newThread());
  const options = { maxTokens: size / 2, strategy: "last", tokenCounter: (kept) => kept.length };
  return timing(async () => assert.equal((await lib.trimMessages(messages, options)).length, size / 2));
});
