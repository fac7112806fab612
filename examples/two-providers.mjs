// A chat in which Anthropic's model replies, and a small one of OpenAI's summarises the older turns.
//   ANTHROPIC_API_KEY=... OPENAI_API_KEY=... node two-providers.mjs
import { createInterface } from "node:readline";
import { ChatModel, createAgent, MemorySaver, totalUsage } from "threadkeep";

const replier = new ChatModel({
  protocol: "anthropic",
  baseUrl: process.env.ANTHROPIC_BASE_URL ?? "https://api.anthropic.com/v1",
  apiKey: process.env.ANTHROPIC_API_KEY,
  model: "claude-sonnet-4-5",
});
const summariser = new ChatModel({
  baseUrl: process.env.OPENAI_BASE_URL ?? "https://api.openai.com/v1",
  apiKey: process.env.OPENAI_API_KEY,
  model: "gpt-4.1-mini",
});
const agent = createAgent({
  model: replier,
  summary: { model: summariser, afterMessages: 6, keep: 2 },
  checkpointer: new MemorySaver(),
});

const config = { configurable: { thread_id: "1" } };
console.log("Type a message. Ctrl+D ends the chat.");
for await (const line of createInterface({ input: process.stdin })) {
  const { messages } = await agent.invoke({ messages: line }, config);
  console.log(messages.at(-1).text);
}

// The summary shortens what the model sees. The transcript stays whole.
const { values } = await agent.getState(config);
console.log(`Messages kept: ${values.messages?.length ?? 0}. Summary: ${values.summary?.text ?? "none yet"}`);
for (const [name, { inputTokens, outputTokens }] of Object.entries((await totalUsage(values)).models))
  console.log(`${name}: ${inputTokens} tokens in, ${outputTokens} out`);
