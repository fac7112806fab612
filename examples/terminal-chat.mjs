// A chat in the terminal that is kept in ./chat.db. Start it again with the same thread to carry on:
//   LLM_BASE_URL=https://api.openai.com/v1 LLM_API_KEY=... LLM_MODEL=gpt-4.1 node examples/terminal-chat.mjs [thread]
import { createInterface } from "node:readline";
import { ChatModel, MessagesAnnotation, START, StateGraph } from "threadkeep";
import { SqliteSaver } from "threadkeep/sqlite";

const { LLM_BASE_URL: baseUrl, LLM_API_KEY: apiKey, LLM_MODEL: name } = process.env;
if (!baseUrl || !name) {
  console.error("Set LLM_BASE_URL (with its /v1), LLM_MODEL and, if the server needs one, LLM_API_KEY.");
  process.exit(2);
}

const model = new ChatModel({ baseUrl, apiKey, model: name });
const graph = new StateGraph(MessagesAnnotation)
  .addNode("reply", async (state, runtime) => ({ messages: [await model.invoke(state.messages, runtime)] }))
  .addEdge(START, "reply")
  .compile({ checkpointer: SqliteSaver.fromConnString("chat.db") });
const config = { configurable: { thread_id: process.argv[2] ?? "default" } };

async function reply(input) {
  process.stdout.write("ai> ");
  try {
    for await (const [chunk] of await graph.stream(input, { ...config, streamMode: "messages" }))
      process.stdout.write(chunk.content);
  } catch (error) {
    process.stdout.write(`[${error.message}]`);
  }
  process.stdout.write("\n");
}

const { values, next } = await graph.getState(config);
for (const { type, content } of values.messages ?? []) console.log(`${type}> ${content}`);
// The last reply failed or was cut off.
if (next.length > 0) await reply(null);

process.stdout.write("human> ");
for await (const line of createInterface({ input: process.stdin })) {
  if (line.trim()) await reply({ messages: [["user", line]] });
  process.stdout.write("human> ");
}
