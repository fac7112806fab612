// Turns a run's events into the chunks of its stream.
import { unsupported } from "../errors.js";
import type { NativeEvent, NativeInterrupt } from "../native.js";
import { duplicate } from "../values/duplicate.js";
import { INTERRUPT, type Interrupt } from "./commands.js";
import type { RunOptions, StreamMode } from "./config.js";
import type { Host } from "./host.js";

const MODES: readonly string[] = ["values", "updates", "messages", "custom"];

export const toInterrupts = (interrupts: NativeInterrupt[]): Interrupt[] =>
  interrupts.map(([id, value]) => ({ id, value }));

/** This runs inside the wasm, so it must not throw. What cannot be copied cannot be saved, and the run reports that. */
function copyOf(chunk: unknown): unknown {
  try {
    return duplicate(chunk);
  } catch {
    return chunk;
  }
}

/** Where a graph's events go: to its own reader, if it has one, and on to the graph that runs it. */
export class Stream {
  /** Ids of messages that are old or already streamed. Present only if messages are wanted. */
  readonly seenMessages: Set<unknown> | undefined;
  readonly #modes: readonly StreamMode[];

  constructor(
    readonly options: Pick<RunOptions, "streamMode" | "subgraphs">,
    readonly push: ((chunk: unknown) => void) | undefined,
    readonly outer: Stream | undefined,
  ) {
    this.#modes = push ? [options.streamMode ?? "updates"].flat() : [];
    for (const mode of this.#modes) if (!MODES.includes(mode)) throw unsupported(`the stream mode "${mode}"`);
    this.seenMessages = outer?.seenMessages ?? (this.wants("messages") ? new Set() : undefined);
  }

  wants(mode: StreamMode, isInner = false): boolean {
    return this.#takes(mode, isInner) || (this.outer?.wants(mode, true) ?? false);
  }

  /** A subgraph's tokens and custom chunks are streamed whether or not its steps are. */
  #takes(mode: StreamMode, isInner: boolean): boolean {
    return (
      this.#modes.includes(mode) &&
      (!isInner || Boolean(this.options.subgraphs) || mode === "messages" || mode === "custom")
    );
  }

  hear({ program, saver }: Host, namespace: string, event: NativeEvent): void {
    // What a reader does to a chunk must not reach the saved state.
    const send = (mode: StreamMode, make: () => unknown) => {
      if (this.wants(mode)) this.#send(mode, saver && mode !== "custom" ? copyOf(make()) : make(), namespace, false);
    };
    if (event[0] === "values") {
      send("values", () => program.state(event[1]));
    } else if (event[0] === "update") {
      const [, node, writes, cached] = event;
      send("updates", () => ({
        [program.node(node).name]: program.update(writes),
        ...(cached && { __metadata__: { cached } }),
      }));
    } else if (event[0] === "paused") {
      for (const mode of ["updates", "values"] as const) send(mode, () => ({ [INTERRUPT]: toInterrupts(event[1]) }));
    } else {
      send(event[1][0], () => event[1][1]);
    }
  }

  #send(mode: StreamMode, chunk: unknown, namespace: string, isInner: boolean): void {
    if (this.#takes(mode, isInner)) {
      const parts = Array.isArray(this.options.streamMode) ? [mode, chunk] : [chunk];
      if (this.options.subgraphs) parts.unshift(namespace ? namespace.split("|") : []);
      this.push?.(parts.length > 1 ? parts : chunk);
    }
    if (this.outer) this.outer.#send(mode, chunk, namespace, true);
  }
}
