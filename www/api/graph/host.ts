// One call's view of the user's code, which Rust drives: see `src/web/program.rs`.
import { taskEnd, taskGoto, taskWrite } from "#wasm";
import { errorOf, GraphBubbleUp, GraphValueError } from "../errors.js";
import type { NativeEvent, Slots } from "../native.js";
import type { Saver } from "../storage/savers.js";
import { duplicate } from "../values/duplicate.js";
import { Command, type Destination, isOverwrite, ParentCommand, Send, START } from "./commands.js";
import type { RunnableConfig } from "./config.js";
import { inTask } from "./context.js";
import type { Action, Program, RouterDefinition } from "./program.js";
import { isThenable } from "./standard-schema.js";
import type { Field } from "./state.js";
import type { Stream } from "./stream.js";
import { Task } from "./task.js";
import { type Output, readOutput, validateOutput } from "./updates.js";

const FINAL_STATUSES = [400, 401, 402, 403, 404, 405, 406, 407, 409];

/** Whether trying again could help, where the policy does not say. */
function isPassing(thrown: unknown): boolean {
  const { name, code, status, response } = Object(thrown) as {
    name?: string;
    code?: string;
    status?: number;
    response?: { status?: number };
  };
  if (
    thrown instanceof GraphValueError ||
    name === "AbortError" ||
    /^MODEL_(AUTH|NOT_FOUND|BAD_REQUEST|CONTEXT|QUOTA)/.test(String(code))
  )
    return false;
  return !FINAL_STATUSES.includes(Number(response?.status ?? status));
}

// `toString(16)` is slow for a number this large.
const BYTES = Array.from({ length: 256 }, (_, byte) => byte.toString(16).padStart(2, "0"));
const hex = (half: number) =>
  `${BYTES[half >>> 24]}${BYTES[(half >>> 16) & 255]}${BYTES[(half >>> 8) & 255]}${BYTES[half & 255]}`;
const keyOf = (high: number, low: number, slot: number) => `${hex(high)}${hex(low)}-${slot}`;

export class Host {
  readonly metadata: Record<string, unknown>;
  #controller: AbortController | undefined;
  #ending: AbortController | undefined;

  constructor(
    readonly program: Program,
    readonly config: RunnableConfig,
    readonly saver?: Saver,
    readonly stream?: Stream,
  ) {
    const thread = config.configurable?.thread_id;
    this.metadata = thread === undefined ? { ...config.metadata } : { thread_id: thread, ...config.metadata };
  }

  /** Aborted when the run is, or when a task fails while others still run. */
  get signal(): AbortSignal {
    this.#controller ??= new AbortController();
    return this.#controller.signal;
  }

  /** Aborted once the run has stopped, when nothing that its subgraphs do can be saved. */
  get ended(): AbortSignal {
    this.#ending ??= new AbortController();
    return this.#ending.signal;
  }

  end(reason?: unknown): void {
    this.#ending?.abort(reason);
  }

  cancel(reason?: unknown): void {
    this.#controller ??= new AbortController();
    this.#controller.abort(reason);
  }

  initial(channel: number): unknown {
    return this.#field(channel).initial?.();
  }

  reduce(channel: number, current: never, update: never): unknown {
    return current === undefined ? update : this.#field(channel).reducer?.(current, update);
  }

  duplicate(value: unknown): unknown {
    return duplicate(value);
  }

  shouldRetry(node: number, error: Error): boolean {
    if (error instanceof GraphBubbleUp || this.signal.aborted) return false;
    return Boolean((this.program.node(node).retryPolicy?.retryOn ?? isPassing)(error));
  }

  hear(namespace: string, event: NativeEvent): void {
    this.stream?.hear(this, namespace, event);
  }

  /** Takes an input or an outside update, which its caller has validated. */
  accept(ticket: number, update: unknown): void {
    this.#report(ticket, readOutput(update, this.program.definition.fields, "The input"));
  }

  call(
    ticket: number,
    id: number,
    step: number,
    high: number,
    low: number,
    slot: number,
    given: unknown,
    isSent: boolean,
  ): void {
    const node = this.program.node(id);
    const input = isSent ? given : this.program.state(given as Slots, this.program.reads[id - 1]);
    const task = new Task(this, ticket, input, node, step, keyOf(high, low, slot));
    const finish = (result: unknown) => {
      const { fields } = this.program.definition;
      const output = readOutput(result, fields, `Node "${node.name}"`);
      const report = () => {
        task.emitNewMessages(output);
        this.#report(ticket, output);
      };
      return validateOutput(output, fields)?.then(report) ?? report();
    };
    this.#run(task, node.action, finish, (thrown) => {
      if (!(thrown instanceof ParentCommand)) throw thrown;
      const { update, goto } = thrown.command;
      return finish(new Command({ update, goto }));
    });
  }

  route(ticket: number, id: number, step: number, high: number, low: number, slot: number, slots: Slots): void {
    const { source, action, paths } = this.program.definition.routers[id] as RouterDefinition;
    const task = new Task(
      this,
      ticket,
      this.program.state(slots),
      this.program.nodeNamed(source) ?? { name: START },
      step,
      keyOf(high, low, slot),
    );
    const resolve = (chosen: unknown): Destination => {
      const destination = chosen instanceof Send || !paths ? chosen : paths.get(String(chosen));
      if (destination) return destination as Destination;
      const choices = paths ? `one of ${[...paths.keys()].join(", ")}` : "a node's name, END or a Send";
      throw errorOf(
        "INVALID_ROUTE",
        `The router after "${source}" returned ${String(chosen)}. It must return ${choices}.`,
      );
    };
    const finish = (result: unknown) =>
      this.#report(ticket, { entries: [], destinations: (Array.isArray(result) ? result : [result]).map(resolve) });
    this.#run(task, action, finish, (thrown) => {
      throw thrown;
    });
  }

  /** Ends the ticket in every case, without a promise where the action needs none. */
  #run(task: Task, action: Action, finish: (result: unknown) => unknown, recover: (thrown: unknown) => unknown): void {
    const fail = (thrown: unknown) => taskEnd(task.ticket, true, thrown);
    const conclude = (next: typeof finish, value: unknown) => {
      task.isOver = true;
      try {
        const pending = next(value);
        if (isThenable(pending)) pending.then(undefined, fail);
      } catch (thrown) {
        fail(thrown);
      }
    };
    let result: unknown;
    try {
      result = inTask(task, () => action(task.input as never, task.runtime as never));
    } catch (thrown) {
      conclude(recover, thrown);
      return;
    }
    if (isThenable(result))
      result.then(
        (value) => conclude(finish, value),
        (thrown) => conclude(recover, thrown),
      );
    else conclude(finish, result);
  }

  #report(ticket: number, { entries, destinations }: Output): void {
    for (const [key, value] of entries) {
      const overwrite = isOverwrite(value);
      taskWrite(ticket, this.program.channels.get(key) as number, overwrite ? value.__overwrite__ : value, overwrite);
    }
    for (const destination of destinations) {
      const isSent = destination instanceof Send;
      const id = this.program.nodeId(isSent ? destination.node : destination);
      if (id !== undefined) taskGoto(ticket, id, isSent ? destination.args : undefined, isSent);
      else if (isSent) throw errorOf("INVALID_UPDATE", "A Send cannot go to END. Return END by itself.");
    }
    taskEnd(ticket, false, undefined);
  }

  #field(channel: number): Field["parts"] {
    return (this.program.fields[channel] as Field).parts;
  }
}
