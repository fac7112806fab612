// Finding the task that the caller is in, for code that was not handed its runtime.
import { errorOf } from "../errors.js";
import { type AsyncLocal, nodeModule } from "../node.js";
import type { BaseStore } from "../storage/stores.js";
import type { RunnableConfig, Runtime } from "./config.js";
import type { Task } from "./task.js";

/** The key under which a runtime's `configurable` holds its task. It survives being spread. */
export const TASK = Symbol("task");

export const taskOf = (config: RunnableConfig | undefined): Task | undefined =>
  (config?.configurable as { [TASK]?: Task } | undefined)?.[TASK];

const hooks = nodeModule("node:async_hooks");
const storage: AsyncLocal<Task> | undefined = hooks && new hooks.AsyncLocalStorage();
let running: Task | undefined;

/** Whether a task is still known after an `await`. */
export const hasAsyncContext = storage !== undefined;

export function inTask<Result>(task: Task | undefined, work: () => Result): Result {
  if (!task) return work();
  if (storage) return storage.run(task, work);
  const outer = running;
  running = task;
  try {
    return work();
  } finally {
    running = outer;
  }
}

/** In a page, a task is certain only until its first `await`. After that, this does not guess. */
export function currentTask(): Task | undefined {
  const task = storage ? storage.getStore() : running;
  return task?.isOver ? undefined : task;
}

/** The task that `config` came from, or else the one that the caller is in. */
export const taskFor = (config: RunnableConfig): Task | undefined => taskOf(config) ?? currentTask();

function currentRuntime(called: string, instead: string): Runtime {
  const task = currentTask();
  if (task) return task.runtime;
  const where = hasAsyncContext
    ? "outside a node"
    : "outside a node, or after an await, where a browser cannot tell which node it is in";
  throw errorOf("NO_TASK_CONTEXT", `${called}() was called ${where}. Use ${instead}, from the node's second argument.`);
}

export const interrupt = <Question = unknown, Answer = unknown>(question: Question): Answer =>
  currentRuntime("interrupt", "runtime.interrupt").interrupt(question);

export const getConfig = (): Runtime => currentRuntime("getConfig", "the runtime itself");
export const getStore = (config?: RunnableConfig): BaseStore | undefined =>
  (config ?? currentRuntime("getStore", "runtime.store")).store;
export const getWriter = (config?: Runtime): Runtime["writer"] =>
  (config ?? currentRuntime("getWriter", "runtime.writer")).writer;
export const writer = (chunk: unknown): void => getWriter()(chunk);
export const getCurrentTaskInput = <Input = unknown>(config?: RunnableConfig): Input =>
  taskOf(config ?? currentRuntime("getCurrentTaskInput", "getCurrentTaskInput(runtime)"))?.input as Input;
