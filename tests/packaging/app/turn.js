import { ChatModel, IndexedDBSaver, MessagesAnnotation, START, StateGraph } from "threadkeep";

/** Runs a turn, and gives the whole thread. The model is made late, so a page loads both wasm files. */
export async function turn(baseUrl, thread_id, checkpointer = new IndexedDBSaver({ name: "app" })) {
  const reply = async ({ messages }, runtime) => ({
    messages: [await new ChatModel({ baseUrl, model: "mock" }).invoke(messages, runtime)],
  });
  const graph = new StateGraph(MessagesAnnotation).addNode("reply", reply).addEdge(START, "reply");
  const { messages } = await graph
    .compile({ checkpointer })
    .invoke({ messages: [["user", "Hi"]] }, { configurable: { thread_id } });
  return messages.map(({ content }) => content).join(" ");
}
