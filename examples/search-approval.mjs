// An agent that asks before each search. Approve it, reword the query, or decline.
//   LLM_BASE_URL=https://api.openai.com/v1 LLM_MODEL=gpt-4.1 LLM_API_KEY=... node search-approval.mjs "A question"
import { createInterface } from "node:readline";
import { ChatModel, Command, createAgent, isInterrupted, MemorySaver, tool } from "threadkeep";

const PAGES = [
  "Returns are free within 30 days.",
  "Shipping takes two to four working days.",
  "The warranty lasts two years.",
];

function findPages({ query }) {
  const words = query.toLowerCase().split(/\s+/);
  return PAGES.filter((page) => words.some((word) => page.toLowerCase().includes(word))).join("\n") || "No results.";
}

const search = tool(findPages, {
  name: "search",
  description: "Searches the help pages by keyword.",
  schema: { type: "object", properties: { query: { type: "string" } }, required: ["query"] },
  needsApproval: true,
});

const { LLM_BASE_URL: baseUrl, LLM_MODEL: model, LLM_API_KEY: apiKey } = process.env;
const agent = createAgent({
  model: new ChatModel({ baseUrl, model, apiKey }),
  tools: [search],
  checkpointer: new MemorySaver(),
});

const terminal = createInterface({ input: process.stdin });
const lines = terminal[Symbol.asyncIterator]();

async function review({ args }) {
  console.log(`Search for "${args.query}"? Type y, n, or a better query.`);
  const line = (await lines.next()).value?.trim() || "n";
  if (line === "y") return { type: "approve" };
  if (line === "n") return { type: "decline", reason: "The user does not want this search." };
  return { type: "edit", args: { query: line } };
}

const config = { configurable: { thread_id: "1" } };
let state = await agent.invoke({ messages: process.argv[2] ?? "How long is the warranty?" }, config);
while (isInterrupted(state)) {
  const resume = {};
  for (const { id, value } of state.__interrupt__) resume[id] = await review(value);
  state = await agent.invoke(new Command({ resume }), config);
}
console.log(state.messages.at(-1).text);
terminal.close();
