import type { Command, Drawing, HistoryOptions, RunnableConfig, Saver, StateSnapshot } from "../api/index.js";

/** The part of a compiled graph that the inspector uses. */
export interface InspectedGraph {
  readonly checkpointer: Saver | undefined;
  getGraphAsync(): Promise<Drawing>;
  getState(config: RunnableConfig): Promise<StateSnapshot<object>>;
  getStateHistory(config: RunnableConfig, options: HistoryOptions): AsyncIterable<StateSnapshot<object>>;
  invoke(input: Command<unknown, never, never> | null, config: Pick<RunnableConfig, "configurable">): Promise<unknown>;
}

/** The part of `<threadkeep-chat>` that the inspector uses. */
export interface InspectedChat extends HTMLElement {
  inspect(): Promise<{ graph: InspectedGraph; threadId: string | undefined }>;
}
