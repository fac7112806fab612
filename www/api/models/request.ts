// What every call to a model shares: its task, its signals, and who hears its tokens.
import type { Stopper } from "#wasm";
import { stoppableCall } from "../abort.js";
import type { RunnableConfig } from "../graph/config.js";
import { taskFor } from "../graph/context.js";
import type { Task } from "../graph/task.js";
import { AIMessageChunk, type BaseMessage } from "../messages/classes.js";

type OnToken = (text: string, id: string, replaces?: string) => void;

export interface Listener {
  push(chunk: AIMessageChunk): void;
  stopped: AbortSignal;
}

/** @internal */
export class ModelRequest {
  readonly #task: Task | undefined;
  /** The task, if its run streams messages and this request is not tagged `nostream`. */
  readonly #streamer: Task | undefined;

  constructor(
    readonly config: RunnableConfig = {},
    readonly listener?: Listener,
  ) {
    this.#task = taskFor(config);
    const isStreamed =
      this.#task?.host.stream?.wants("messages") && !config.tags?.some((tag) => tag.endsWith("nostream"));
    this.#streamer = isStreamed ? this.#task : undefined;
  }

  /** Resolves to the JSON text that Rust answers with. */
  send(
    start: (ticket: number | undefined, onToken: OnToken | undefined, stopper: Stopper) => Promise<unknown>,
  ): Promise<string> {
    const { signal, timeout } = this.config;
    const onToken: OnToken = (content, id, replaces) =>
      this.#tell(new AIMessageChunk({ id, content, response_metadata: replaces ? { replaces } : {} }));
    const signals = [
      signal,
      this.#task?.host.signal,
      this.listener?.stopped,
      timeout ? AbortSignal.timeout(timeout) : undefined,
    ];
    return stoppableCall(signals, (stopper) =>
      start(this.#task?.ticket, this.#streamer || this.listener ? onToken : undefined, stopper),
    );
  }

  /** Ends the stream with what its text lacked: the calls, the usage and the reason for finishing. */
  conclude(reply: BaseMessage): void {
    this.#tell(new AIMessageChunk({ ...reply, content: "" }));
  }

  #tell(chunk: AIMessageChunk): void {
    this.listener?.push(chunk);
    this.#streamer?.emitMessage(chunk);
  }
}
