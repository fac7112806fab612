import { type ChunkStream, chunkStream } from "../chunks.js";
import { refuseOthers } from "../errors.js";
import type { BaseMessage } from "../messages/classes.js";
import type { NativeDrawing } from "../native.js";
import type { Saver } from "../storage/savers.js";
import type { BaseStore } from "../storage/stores.js";
import { call, requireWasm } from "../wasm.js";
import { type Command, type END, INTERRUPT, type Interrupt, type START } from "./commands.js";
import {
  mergeConfigs,
  placeOf,
  type RunnableConfig,
  type RunOptions,
  type Runtime,
  type StreamMode,
} from "./config.js";
import type { Engine } from "./engine.js";
import { run, update } from "./run.js";
import {
  type CheckpointConfig,
  configAt,
  ENGINE,
  engineAt,
  type HistoryOptions,
  readHistory,
  readState,
  type StateSnapshot,
} from "./snapshots.js";
import { toInterrupts } from "./stream.js";

type Paused = { [INTERRUPT]?: Interrupt[] };

interface Chunks<State, Update, Node extends string> {
  values: State & Paused;
  updates: { [Name in Node]?: Update } & Paused;
  messages: [BaseMessage, Runtime["metadata"]];
  custom: unknown;
}

type Parts<Of extends Record<StreamMode, unknown>, Mode> = Mode extends readonly (infer Each extends StreamMode)[]
  ? { [One in Each]: [One, Of[One]] }[Each]
  : [Of[Mode & StreamMode]];

type Chunk<Of extends Record<StreamMode, unknown>, Mode, Subgraphs> = Subgraphs extends true
  ? [namespace: string[], ...Parts<Of, Mode>]
  : Mode extends StreamMode
    ? Of[Mode]
    : Parts<Of, Mode>;

export interface Drawing {
  nodes: Record<string, { id: string; name: string }>;
  edges: { source: string; target: string; conditional: boolean; data?: string }[];
  drawMermaid(): string;
}

type Input<Values, Update, Node extends string> = Values | Command<unknown, Update, Node | typeof END> | null;

export class CompiledStateGraph<
  State = Record<string, unknown>,
  Update = Partial<State>,
  Node extends string = string,
  In = Update,
  Out = State,
  Context = unknown,
> {
  name: string | undefined;
  readonly #engine: Engine;
  readonly #defaults: RunOptions | undefined;

  /** @internal */
  constructor(engine: Engine, defaults?: RunOptions) {
    this.name = engine.options.name;
    this.#engine = engine;
    this.#defaults = defaults;
  }

  /** @internal */
  get [ENGINE](): Engine {
    return this.#engine;
  }

  /** @internal Without this, LangChain's `pipe` would take it for an empty map of steps. */
  get lc_runnable(): true {
    return true;
  }

  get checkpointer(): Saver | undefined {
    return this.#engine.saver;
  }

  get store(): BaseStore | undefined {
    return this.#engine.store;
  }

  /** The same graph, with defaults for every call. */
  withConfig(defaults: RunOptions<Node, Context>): CompiledStateGraph<State, Update, Node, In, Out, Context> {
    return new CompiledStateGraph(this.#engine, this.#config(defaults));
  }

  /** Runs until the graph ends or pauses. `null` carries on from where the thread stopped. */
  invoke(
    input: Input<In, Update, Node>,
    options?: RunOptions<Node, Context> & { streamMode?: "values" },
  ): Promise<Out & Paused>;
  invoke(input: Input<In, Update, Node>, options: RunOptions<Node, Context>): Promise<unknown[]>;
  async invoke(input: unknown, given?: RunOptions): Promise<unknown> {
    const options = this.#config(given);
    if (options.streamMode && options.streamMode !== "values") {
      const chunks: unknown[] = [];
      await run(this.#engine, input, options, { push: (chunk) => chunks.push(chunk) });
      return chunks;
    }
    const [slots, interrupts] = await run(this.#engine, input, options);
    const { program } = this.#engine;
    const values = program.state(slots, program.outputChannels);
    if (interrupts) values[INTERRUPT] = toInterrupts(interrupts);
    return values;
  }

  /** With `returnExceptions`, a run's error takes the place of its result. */
  async batch(
    inputs: Input<In, Update, Node>[],
    options?: RunnableConfig<Context> | RunnableConfig<Context>[],
    { returnExceptions = false } = {},
  ): Promise<(Out & Paused)[]> {
    const optionsAt = (place: number) => (Array.isArray(options) ? options[place] : options);
    const [results, waiting]: [(Out & Paused)[], Iterable<[number, Input<In, Update, Node>]>] = [[], inputs.entries()];
    const lane = async () => {
      for (const [place, input] of waiting) {
        results[place] = await this.invoke(input, optionsAt(place)).catch((error) =>
          returnExceptions ? error : Promise.reject(error),
        );
      }
    };
    await Promise.all(inputs.slice(0, optionsAt(0)?.maxConcurrency).map(lane));
    return results;
  }

  /** The run does not wait for the reader. Leaving the stream early aborts it. */
  async stream<const Mode extends StreamMode | readonly StreamMode[] = "updates", Subgraphs extends boolean = false>(
    input: Input<In, Update, Node>,
    options?: Omit<RunOptions<Node, Context>, "streamMode" | "subgraphs"> & {
      streamMode?: Mode;
      subgraphs?: Subgraphs;
    },
  ): Promise<ChunkStream<Chunk<Chunks<State, Update, Node>, Mode, Subgraphs>>> {
    return chunkStream((push, stopped) => run(this.#engine, input, this.#config(options), { push, stopped }));
  }

  getState(config: RunnableConfig, options: { subgraphs?: boolean } = {}): Promise<StateSnapshot<State>> {
    return readState(this.#engine, this.checkpointer, this.#config(config), Boolean(options.subgraphs)) as Promise<
      StateSnapshot<State>
    >;
  }

  /** Newest first. */
  getStateHistory(config: RunnableConfig, options: HistoryOptions = {}): AsyncGenerator<StateSnapshot<State>> {
    return readHistory(this.#engine, this.checkpointer, this.#config(config), options) as AsyncGenerator<
      StateSnapshot<State>
    >;
  }

  /** Adds a checkpoint as if `asNode`, by default the node that ran last, had returned `values`. */
  async updateState(
    given: RunnableConfig,
    values: Input<Update, Update, Node>,
    asNode?: Node | typeof START | typeof END,
  ): Promise<CheckpointConfig> {
    const config = this.#config(given);
    const [thread, namespace] = placeOf(config.configurable);
    return configAt(
      thread,
      namespace,
      await update(engineAt(this.#engine, namespace), this.checkpointer, config, values, asNode),
    );
  }

  getGraph(options: Record<string, never> = {}): Drawing {
    refuseOthers(options, [], "getGraph");
    requireWasm("getGraph()");
    const [nodes, edges, mermaid] = this.#engine.shape().draw() as NativeDrawing;
    return {
      nodes: Object.fromEntries(nodes.map((id) => [id, { id, name: id }])),
      edges: edges.map(([source, target, conditional, data]) => ({ source, target, conditional, data })),
      drawMermaid: () => mermaid,
    };
  }

  getGraphAsync(options?: Record<string, never>): Promise<Drawing> {
    return call(async () => this.getGraph(options), "core");
  }

  #config(given: RunOptions | undefined): RunOptions {
    return mergeConfigs(this.#defaults, given ?? {});
  }
}
