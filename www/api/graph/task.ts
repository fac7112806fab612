import { taskEmit, taskInterrupt } from "#wasm";
import { errorOf } from "../errors.js";
import { BaseMessage } from "../messages/classes.js";
import { isForeignMessage, type MessageLike, toMessage } from "../messages/coerce.js";
import { addMessages, newMessageId } from "../messages/reducer.js";
import type { Runtime } from "./config.js";
import { TASK } from "./context.js";
import type { Host } from "./host.js";
import type { Output } from "./updates.js";

/** One call of a node or a router. */
export class Task {
  readonly runtime: Runtime;
  isOver = false;

  constructor(
    readonly host: Host,
    readonly ticket: number,
    readonly input: unknown,
    node: { name: string; metadata?: Record<string, unknown> },
    step: number,
    idempotencyKey: string,
  ) {
    const { config } = host;
    this.runtime = {
      configurable: { ...config.configurable, [TASK]: this },
      context: config.context,
      store: config.store,
      signal: host.signal,
      recursionLimit: config.recursionLimit,
      maxConcurrency: config.maxConcurrency,
      tags: config.tags,
      metadata: { ...host.metadata, ...node.metadata, langgraph_node: node.name, langgraph_step: step },
      idempotencyKey,
      interrupt: (question) => {
        if (this.isOver)
          throw errorOf("NO_TASK_CONTEXT", `Node "${node.name}" has returned, so it is too late for it to pause.`);
        return taskInterrupt(ticket, question);
      },
      writer: (chunk) => {
        if (host.stream?.wants("custom")) taskEmit(ticket, ["custom", chunk]);
      },
    };
    const seen = host.stream?.seenMessages;
    if (seen)
      for (const value of Object.values(Object(input)))
        for (const item of listed(value)) if (isMessage(item)) seen.add(item.id ?? item);
  }

  /** Sends a message, or a chunk of one, to the `messages` stream. */
  emitMessage(message: BaseMessage): void {
    const seen = this.host.stream?.seenMessages;
    if (!seen) return;
    message.id ??= newMessageId();
    seen.add(message.id);
    taskEmit(this.ticket, ["messages", [message, { tags: this.runtime.tags ?? [], ...this.runtime.metadata }]]);
  }

  /** Streams the messages in an update that have not been streamed already. */
  emitNewMessages({ entries }: Output): void {
    const seen = this.host.stream?.seenMessages;
    if (!seen) return;
    for (const entry of entries) {
      // In a field of messages, a plain `{ role, content }` is a message too.
      const holdsMessages = this.host.program.definition.fields.get(entry[0])?.parts.reducer === addMessages;
      let items = listed(entry[1]);
      if (holdsMessages && !items.every(isMessage) && !("__overwrite__" in Object(entry[1]))) {
        items = entry[1] = items.map((item) => toMessage(item as MessageLike));
      }
      for (const item of items)
        if (isMessage(item) && !seen.has(item.id ?? item) && item._getType() !== "remove") this.emitMessage(item);
    }
  }
}

const listed = (value: unknown): unknown[] => (Array.isArray(value) ? value : [value]);

const isMessage = (value: unknown): value is BaseMessage =>
  value instanceof BaseMessage || (typeof value === "object" && value !== null && isForeignMessage(value));
