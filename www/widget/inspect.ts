// The widget's graph in the public API's terms. It is read through a graph of the same shape, and run by the desk.
import type { CompiledStateGraph, RunnableConfig } from "../api/index.js";
import type { Session } from "./session.js";

export interface Inspected {
  graph: Pick<CompiledStateGraph, "getGraphAsync" | "getState" | "getStateHistory" | "checkpointer"> & {
    invoke(input: { resume?: unknown } | null, config: RunnableConfig): Promise<unknown>;
  };
  threadId: string | undefined;
}

/** @internal */
export async function inspect(session: Session): Promise<Inspected> {
  const [desk, api] = await Promise.all([session.opened(), import("../api/index.js")]);
  const list = () => api.Annotation<unknown[]>({ reducer: (all, more) => all.concat(more), default: () => [] });
  const State = api.Annotation.Root({
    messages: list(),
    tasks: list(),
    summary: api.Annotation(),
    usage: api.Annotation(),
  });
  const builder = new api.StateGraph(State);
  for (const [node, targets] of Object.entries(desk.ask("routes") ?? {})) {
    if (node !== api.START) builder.addNode(node, () => ({}));
    builder.addConditionalEdges(node as never, () => api.END, targets as never);
  }
  const checkpointer = new api.IndexedDBSaver({ name: session.visitors.databaseOf(`${session.identity?.visitor}`) });
  const mirror = builder.compile({ checkpointer }) as unknown as CompiledStateGraph;
  return {
    threadId: desk.ask("view")?.conversation,
    graph: {
      checkpointer,
      getGraphAsync: () => mirror.getGraphAsync(),
      getState: (config, options) => mirror.getState(config, options),
      getStateHistory: (config, options) => mirror.getStateHistory(config, options),
      invoke: (input, { configurable }) =>
        desk.act("rerun", `${configurable?.thread_id}`, configurable?.checkpoint_id, input?.resume),
    },
  };
}
