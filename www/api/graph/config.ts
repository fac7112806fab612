// What a call is given, and what a node is handed.
import { errorOf, unsupported } from "../errors.js";
import type { NativePlace } from "../native.js";
import { toName } from "../storage/names.js";
import type { BaseStore } from "../storage/stores.js";

export type StreamMode = "values" | "updates" | "messages" | "custom";
export type Durability = "sync" | "async" | "exit";
export type Breakpoints<Node extends string = string> = "*" | readonly Node[];

export interface Configurable {
  thread_id?: string | number;
  checkpoint_id?: string;
  checkpoint_ns?: string;
  [key: string]: unknown;
}

export interface RunnableConfig<Context = unknown> {
  configurable?: Configurable;
  context?: Context;
  signal?: AbortSignal;
  /** Milliseconds after which the call is aborted. */
  timeout?: number;
  recursionLimit?: number;
  maxConcurrency?: number;
  durability?: Durability;
  store?: BaseStore;
  tags?: string[];
  /** Its text, number and boolean values are listed with the thread. */
  metadata?: Record<string, unknown>;
  runName?: string;
  runId?: string;
}

export interface RunOptions<Node extends string = string, Context = unknown> extends RunnableConfig<Context> {
  interruptBefore?: Breakpoints<Node>;
  interruptAfter?: Breakpoints<Node>;
  streamMode?: StreamMode | readonly StreamMode[];
  /** Streams the steps of subgraphs too, each chunk with its namespace. */
  subgraphs?: boolean;
}

/** A node's second argument. As the config of another graph, it makes that graph a subgraph. */
export interface Runtime<Context = unknown> extends RunnableConfig<Context> {
  configurable: Configurable;
  context: Context;
  signal: AbortSignal;
  metadata: Record<string, unknown> & { langgraph_node: string; langgraph_step: number };
  /** The same on every retry and resumption of this task, and on no other task. */
  idempotencyKey: string;
  /** Returns the answer, or pauses the run until there is one. The node then runs again from its start. */
  interrupt<Answer = unknown>(question: unknown): Answer;
  /** Sends a chunk to the `custom` stream. */
  writer(chunk: unknown): void;
}

export type LangGraphRunnableConfig<Context = unknown> = RunnableConfig<Context> &
  Partial<Omit<Runtime<Context>, keyof RunnableConfig>>;

const REFUSED = [
  "outputKeys",
  "inputKeys",
  "encoding",
  "cache",
  "control",
  "checkpointDuring",
  "transformers",
  "debug",
];

export function checkOptions(options: RunOptions): void {
  const given = options as Record<string, unknown>;
  for (const key of REFUSED)
    if (given[key] !== undefined && (given[key] !== false || key !== "debug")) throw unsupported(`the option "${key}"`);
  if (given.callbacks && (given.callbacks as unknown[]).length !== 0) throw unsupported('the option "callbacks"');
  for (const key of ["recursionLimit", "maxConcurrency", "timeout"] as const) {
    const value = options[key];
    if (value !== undefined && !(typeof value === "number" && value >= 1))
      throw errorOf("INVALID_ARGUMENT", `${key} must be a number from 1 up.`);
  }
}

export function placeOf({ thread_id, checkpoint_ns, checkpoint_id }: Configurable = {}): NativePlace {
  if (typeof (checkpoint_ns ?? "") !== "string") throw errorOf("INVALID_ARGUMENT", "checkpoint_ns must be text.");
  return [thread_id == null ? "" : toName(thread_id, "thread_id"), checkpoint_ns ?? "", checkpoint_id || undefined];
}

export const toBreakpoints = (given: Breakpoints | undefined): readonly string[] =>
  typeof given === "string" ? [given] : (given ?? []);

/** `over` wins, except that `configurable`, `metadata` and `tags` are combined. */
export function mergeConfigs<Config extends RunnableConfig>(base: RunnableConfig | undefined, over: Config): Config {
  if (!base) return over;
  return {
    ...base,
    ...Object.fromEntries(Object.entries(over).filter(([, value]) => value !== undefined)),
    configurable: { ...base.configurable, ...over.configurable },
    metadata: { ...base.metadata, ...over.metadata },
    tags: [...new Set([...(base.tags ?? []), ...(over.tags ?? [])])],
  } as Config;
}
