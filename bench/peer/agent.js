// The peer's model and agent, under the names that the package under test has.
// They are a bundle of their own, so that the other workloads do not pay for loading them.
import { createReactAgent } from "@langchain/langgraph/prebuilt";
import { ChatOpenAI } from "@langchain/openai";

export { tool } from "@langchain/core/tools";
export { MemorySaver } from "@langchain/langgraph/web";

// ChatOpenAI downloads a tokenizer if a reply carries no usage. Nothing here may leave loopback.
const anyFetch = globalThis.fetch;
globalThis.fetch = (url, init) =>
  String(url.url ?? url).startsWith(origin) ? anyFetch(url, init) : Promise.reject(new Error(`refused: ${url}`));

export class ChatModel extends ChatOpenAI {
  constructor({ baseUrl, ...fields }) {
    super({ ...(baseUrl && { apiKey: "none", configuration: { baseURL: baseUrl } }), ...fields });
  }
}

export const createAgent = ({ model, ...rest }) => createReactAgent({ llm: model, ...rest });
