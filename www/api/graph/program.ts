// A graph's functions and fields, numbered as the Rust side knows them.
import { errorOf } from "../errors.js";
import { addMessages } from "../messages/reducer.js";
import type { NativeWrite, Slots } from "../native.js";
import { type Fields, setField } from "../values/stored.js";
import { END, Overwrite } from "./commands.js";
import type { Breakpoints, Runtime } from "./config.js";
import { toBreakpoints } from "./config.js";
import type { StandardSchema } from "./standard-schema.js";
import type { Field } from "./state.js";

export interface RetryPolicy {
  maxAttempts?: number;
  /** In milliseconds, as is `maxInterval`. */
  initialInterval?: number;
  backoffFactor?: number;
  maxInterval?: number;
  jitter?: boolean;
  retryOn?(error: Error): boolean;
  /** Accepted, but nothing is logged. */
  logWarning?: boolean;
}

export type Action = (input: never, runtime: Runtime<never>) => unknown;

export interface NodeDefinition {
  name: string;
  action: Action;
  reads: string[];
  /** What the node was made from, or what it declared: a compiled graph is found here. */
  subgraph: unknown;
  ends: readonly string[];
  defer: boolean;
  retryPolicy: RetryPolicy | undefined;
  metadata: Record<string, unknown> | undefined;
}

export interface RouterDefinition {
  source: string;
  action: Action;
  paths: Map<string, string> | undefined;
}

export interface Definition {
  fields: Map<string, Field>;
  inputFields: Map<string, Field>;
  outputKeys: string[];
  contextSchema: StandardSchema | undefined;
  nodes: NodeDefinition[];
  edges: [sources: string[], target: string][];
  routers: RouterDefinition[];
}

const DEFAULT_RETRY = { maxAttempts: 3, initialInterval: 500, backoffFactor: 2, maxInterval: 128_000, jitter: true };

export class Program {
  readonly keys: string[];
  readonly fields: Field[];
  readonly channels: Map<string, number>;
  readonly everyChannel: number[];
  readonly outputChannels: number[];
  /** The channels that each node reads. */
  readonly reads: number[][];
  readonly #nodeIds: Map<string, number>;

  constructor(readonly definition: Definition) {
    this.keys = [...definition.fields.keys()];
    this.fields = [...definition.fields.values()];
    this.channels = new Map(this.keys.map((key, channel) => [key, channel]));
    const numbered = (keys: string[]) => keys.map((key) => this.channels.get(key) as number);
    this.everyChannel = numbered(this.keys);
    this.outputChannels = numbered(definition.outputKeys);
    this.reads = definition.nodes.map(({ reads }) => numbered(reads));
    this.#nodeIds = new Map(definition.nodes.map(({ name }, place) => [name, place + 1]));
  }

  /** What `src/web/blueprint.rs` reads. */
  blueprint(before: Breakpoints | undefined, after: Breakpoints | undefined): object {
    const { fields, nodes, edges, routers } = this.definition;
    const fold = ({ parts: { reducer } }: Field) => (reducer === addMessages ? "Pure" : reducer ? "Impure" : "Replace");
    const retry = (policy: RetryPolicy) =>
      Object.fromEntries(
        Object.entries(DEFAULT_RETRY).map(([key, usual]) => [key, policy[key as keyof RetryPolicy] ?? usual]),
      );
    return {
      channels: [...fields].map(([key, field]) => [key, fold(field)]),
      nodes: nodes.map(({ name, defer, ends, retryPolicy }) => ({
        name,
        defer,
        ends,
        retry: retryPolicy && retry(retryPolicy),
      })),
      edges,
      routers: routers.map(({ source, paths }) => [source, paths && [...paths]]),
      breakpoints: [toBreakpoints(before), toBreakpoints(after)],
    };
  }

  node(id: number): NodeDefinition {
    return this.definition.nodes[id - 1] as NodeDefinition;
  }

  nodeNamed(name: string): NodeDefinition | undefined {
    return this.node(this.#nodeIds.get(name) ?? 0);
  }

  /** `undefined` for `END`. */
  nodeId(name: unknown): number | undefined {
    const id = this.#nodeIds.get(name as string);
    if (id !== undefined || name === END) return id;
    throw errorOf(
      "INVALID_UPDATE",
      `Cannot go to ${JSON.stringify(name)}, which is not a node. The nodes are: ${[...this.#nodeIds.keys()].join(", ")}.`,
    );
  }

  state(slots: Slots, channels = this.everyChannel): Fields {
    const state: Fields = {};
    for (const channel of channels) if (channel in slots) setField(state, this.keys[channel] as string, slots[channel]);
    return state;
  }

  /** A task's writes as its node gave them: one object, or one for each write if a key repeats. */
  update(writes: NativeWrite[]): Fields | Fields[] {
    const entries = writes.map(([channel, value, overwrite]) => [
      this.keys[channel],
      overwrite ? new Overwrite(value) : value,
    ]);
    const update: Fields = Object.fromEntries(entries);
    return Object.keys(update).length === entries.length ? update : entries.map((entry) => Object.fromEntries([entry]));
  }
}
