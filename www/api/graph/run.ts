// Starts a run or an update: where it stands among other runs, and what Rust is told.
import { stoppableCall, stops } from "../abort.js";
import { errorOf } from "../errors.js";
import type { NativeInput, NativeResult } from "../native.js";
import type { Saver } from "../storage/savers.js";
import { Command, isCommand } from "./commands.js";
import { checkOptions, mergeConfigs, placeOf, type RunOptions, toBreakpoints } from "./config.js";
import { currentTask, hasAsyncContext, TASK, taskFor, taskOf } from "./context.js";
import type { Engine } from "./engine.js";
import { Host } from "./host.js";
import { andThen, validate } from "./standard-schema.js";
import type { Field } from "./state.js";
import { Stream } from "./stream.js";
import type { Task } from "./task.js";
import { readOutput, validateOutput } from "./updates.js";

export const DEFAULT_RECURSION_LIMIT = 25;

/** A stream's reader. */
export interface Reader {
  push(chunk: unknown): void;
  stopped?: AbortSignal;
}

function refuseOwnThread(task: Task | undefined, saver: Saver | undefined, { configurable }: RunOptions): void {
  const thread = configurable?.thread_id;
  if (
    saver &&
    task?.host.saver?.sharesThreadsWith(saver) &&
    String(thread) === String(task.host.config.configurable?.thread_id)
  ) {
    const advice = "Return an update instead, or pass the node's runtime as the config to run a subgraph.";
    throw errorOf("THREAD_BUSY", `A node cannot write to thread "${thread}", which its own run holds. ${advice}`);
  }
}

/** The task of which this call is a subgraph. A graph with a thread of its own is not one. */
function findParent(engine: Engine, options: RunOptions): Task | undefined {
  const given = taskOf(options);
  const task = given ?? currentTask();
  const thread = options.configurable?.thread_id;
  if (!task || !engine.saver || thread === undefined) return task;
  if (given && thread === given.host.config.configurable?.thread_id) return task;
  refuseOwnThread(task, engine.saver, options);
  return undefined;
}

const isInterruptId = (key: string) => /^[0-9a-f]{32}$/.test(key);

/** Validated, and without the keys that the state does not take. It is a promise only if a schema needs one. */
function checkUpdate(update: unknown, fields: Map<string, Field>) {
  const output = readOutput(update, fields, "The input");
  return andThen(validateOutput(output, fields), () => output);
}

function toCommand(update: unknown, fields: Map<string, Field>) {
  return andThen(
    checkUpdate(update, fields),
    ({ entries, destinations }) => new Command({ update: entries, goto: destinations }),
  );
}

function readInput(input: unknown, { program: { definition } }: Engine): NativeInput | Promise<NativeInput> {
  if (input === null || input === undefined) return ["continue"];
  if (!isCommand(input)) {
    // An Overwrite is spelt as plain data, so that it means the same once stored.
    return andThen(
      checkUpdate(input, definition.inputFields),
      ({ entries }): NativeInput => ["values", Object.fromEntries(entries)],
    );
  }
  if (input.graph === Command.PARENT) throw errorOf("INVALID_UPDATE", "An input cannot be sent to a parent graph.");
  const { resume } = input;
  const answers = typeof resume === "object" && resume !== null ? Object.entries(resume) : [];
  const isById = answers.length > 0 && answers.every(([key]) => isInterruptId(key));
  return andThen(
    input.update || input.goto.length > 0 ? toCommand(input, definition.fields) : undefined,
    (update): NativeInput => (isById ? ["answers", answers, update] : ["command", resume ?? undefined, update]),
  );
}

/** What `config` reads in `src/web/graph.rs`. */
function nativeOptions(engine: Engine, config: RunOptions, parent: Task | undefined, isHeard: boolean): object {
  const { interruptBefore = engine.interruptBefore, interruptAfter = engine.interruptAfter } = config;
  const listed = Object.entries(config.metadata ?? {}).filter(([, value]) =>
    ["string", "number", "boolean"].includes(typeof value),
  );
  return {
    configurable: placeOf(config.configurable),
    durability: config.durability ?? "sync",
    recursionLimit: config.recursionLimit ?? DEFAULT_RECURSION_LIMIT,
    maxConcurrency: config.maxConcurrency ?? Number.POSITIVE_INFINITY,
    breakpoints:
      config.interruptBefore || config.interruptAfter
        ? [toBreakpoints(interruptBefore), toBreakpoints(interruptAfter)]
        : undefined,
    metadata: listed.length > 0 && !parent ? JSON.stringify(Object.fromEntries(listed)) : undefined,
    isOutsideTasks: hasAsyncContext && !currentTask(),
    parent: parent?.ticket,
    unsaved: engine.isUnsaved,
    isHeard,
  };
}

export async function run(engine: Engine, input: unknown, given: RunOptions, reader?: Reader): Promise<NativeResult> {
  const parent = findParent(engine, given);
  checkOptions(given);
  const config = { ...mergeConfigs(parent && given !== parent.runtime ? parent.runtime : undefined, given) };
  config.store ??= engine.store;
  if (config.configurable && TASK in config.configurable)
    config.configurable = { ...config.configurable, [TASK]: undefined };

  const outer = parent?.host.stream;
  const stream = (reader || outer) && new Stream(given, reader?.push, outer);
  const host = new Host(engine.program, config, parent ? parent.host.saver : engine.saver, stream);
  const options = nativeOptions(engine, config, parent, Boolean(stream));
  // When a sibling fails, a subgraph's nodes are warned, but what they finish in time is still saved.
  const warning = parent?.host.signal;
  const signals = [
    config.signal === warning ? undefined : config.signal,
    parent?.host.ended,
    reader?.stopped,
    config.timeout ? AbortSignal.timeout(config.timeout) : undefined,
  ];
  const { contextSchema } = engine.program.definition;
  const checked = andThen(
    contextSchema &&
      !parent &&
      validate(contextSchema, config.context ?? config.configurable ?? {}, "context", "INVALID_ARGUMENT"),
    () => readInput(input, engine),
  );
  const nativeInput = checked instanceof Promise ? await checked : checked;
  const cancel = (reason: unknown) => host.cancel(reason);
  const stop = (reason: unknown) => {
    cancel(reason);
    host.end(reason);
  };
  warning?.throwIfAborted();
  if (warning) stops(warning).add(cancel);
  try {
    return await stoppableCall(signals, (stopper) => engine.native().invoke(host, nativeInput, options, stopper), {
      onStop: stop,
      part: engine.saver?.wasmPart ?? "core",
    });
  } finally {
    if (warning) stops(warning).delete(cancel);
    host.end();
  }
}

/** Resolves to the new checkpoint's id. */
export async function update(
  engine: Engine,
  saver: Saver | undefined,
  config: RunOptions,
  values: unknown,
  asNode?: string,
): Promise<string> {
  refuseOwnThread(taskFor(config), saver, config);
  const options = nativeOptions(engine, { ...config, metadata: undefined }, undefined, false);
  const host = new Host(engine.program, { ...config, store: config.store ?? engine.store }, saver);
  const checked =
    values === null || values === undefined ? undefined : toCommand(values, engine.program.definition.fields);
  const command = checked instanceof Promise ? await checked : checked;
  return stoppableCall(
    [config.signal],
    (stopper) => engine.native(saver).updateState(host, command, asNode, options, stopper),
    { part: saver?.wasmPart ?? "core" },
  );
}
