// Goes back to a past checkpoint, changes the state there, and runs on. The first outcome stays in history.
//   LLM_BASE_URL=https://api.openai.com/v1 LLM_MODEL=gpt-4.1 LLM_API_KEY=... node time-travel.mjs
import { Annotation, ChatModel, MemorySaver, START, StateGraph } from "threadkeep";

const { LLM_BASE_URL: baseUrl, LLM_MODEL: name, LLM_API_KEY: apiKey } = process.env;
const model = new ChatModel({ baseUrl, model: name, apiKey });
const ask = async (prompt, runtime) => (await model.invoke(prompt, runtime)).text;

const graph = new StateGraph(Annotation.Root({ topic: Annotation(), poem: Annotation() }))
  .addNode("choose", async (_, runtime) => ({ topic: await ask("Name a topic in two words.", runtime) }))
  .addNode("write", async ({ topic }, runtime) => ({ poem: await ask(`Write a haiku about ${topic}.`, runtime) }))
  .addEdge(START, "choose")
  .addEdge("choose", "write")
  .compile({ checkpointer: new MemorySaver() });

const config = { configurable: { thread_id: "1" } };
const first = await graph.invoke({}, config);
console.log(`First: ${first.poem}`);

let beforeWriting;
for await (const snapshot of graph.getStateHistory(config)) {
  if (snapshot.next.includes("write")) beforeWriting = snapshot;
}

// Only `write` runs again.
const fork = await graph.updateState(beforeWriting.config, { topic: "winter rain" });
const second = await graph.invoke(null, fork);
console.log(`Second: ${second.poem}`);

for await (const { values } of graph.getStateHistory(config)) {
  if (values.poem) console.log(`In history: ${values.topic}`);
}
