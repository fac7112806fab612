// Reading a thread's state and history.
import type { NativeHistory } from "#wasm";
import { errorOf } from "../errors.js";
import type { NativeSnapshot, NativeTask } from "../native.js";
import type { Saver } from "../storage/savers.js";
import { call } from "../wasm.js";
import type { Interrupt } from "./commands.js";
import { placeOf, type RunnableConfig } from "./config.js";
import { Engine } from "./engine.js";
import { Host } from "./host.js";
import { toInterrupts } from "./stream.js";

export interface CheckpointConfig {
  configurable: { thread_id: string; checkpoint_ns: string; checkpoint_id?: string };
}

export interface TaskSnapshot {
  id: string;
  name: string;
  path: [string, string | number];
  interrupts: Interrupt[];
  error?: { name: string; message: string };
  /** The update that it gave. */
  result?: unknown;
  /** For a subgraph: where its state is or, with `subgraphs: true`, that state. */
  state?: CheckpointConfig | StateSnapshot;
}

export interface CheckpointMetadata {
  source: "input" | "loop" | "update" | "fork";
  step: number;
  thread_id: string;
  /** For a subgraph, the checkpoint that each enclosing graph stood at, by namespace. */
  parents: Record<string, string>;
}

export interface StateSnapshot<State = Record<string, unknown>> {
  values: State;
  next: string[];
  tasks: TaskSnapshot[];
  config: CheckpointConfig;
  /** These three are missing for a thread that has not run. */
  metadata?: CheckpointMetadata;
  createdAt?: string;
  parentConfig?: CheckpointConfig;
}

export interface HistoryOptions {
  limit?: number;
  before?: RunnableConfig;
  filter?: Partial<CheckpointMetadata>;
}

/** The key under which a compiled graph holds its engine. */
export const ENGINE = Symbol("engine");

function subgraphOf(engine: Engine, node: string): Engine | undefined {
  const inner = (engine.program.nodeNamed(node)?.subgraph as { [ENGINE]?: unknown } | undefined)?.[ENGINE];
  return inner instanceof Engine && !inner.isUnsaved ? inner : undefined;
}

/** The graph whose checkpoints are in `namespace`. */
export function engineAt(root: Engine, namespace = ""): Engine {
  const nodes = namespace.split("|").filter((part) => part.includes(":"));
  return nodes.reduce((engine, part) => {
    const inner = subgraphOf(engine, part.slice(0, part.indexOf(":")));
    if (inner) return inner;
    throw errorOf(
      "UNKNOWN_CHECKPOINT",
      `No subgraph is known at "${namespace}". If a node calls it, list it in that node's \`subgraphs\`.`,
    );
  }, root);
}

export const configAt = (thread_id: string, checkpoint_ns: string, checkpoint_id?: string): CheckpointConfig => ({
  configurable: checkpoint_id ? { thread_id, checkpoint_ns, checkpoint_id } : { thread_id, checkpoint_ns },
});

function parentsOf(namespace: string): Record<string, string> {
  const tasks = [...namespace.matchAll(/(?:^|\|)[^|:]*:([^.]*)/g)];
  return Object.fromEntries(tasks.map((task) => [namespace.slice(0, task.index), task[1] as string]));
}

function toSnapshot(
  engine: Engine,
  thread: string,
  [slots, namespace, id, parent, step, source, time, tasks]: NativeSnapshot,
): StateSnapshot {
  const toTask = ([id, name, , send, inner, result, error, interrupts]: NativeTask): TaskSnapshot => ({
    id,
    name,
    path: send === undefined ? ["__pregel_pull", name] : ["__pregel_push", send],
    interrupts: toInterrupts(interrupts),
    ...(error && { error: { name: error[0], message: error[1] } }),
    ...(result?.length && { result: engine.program.update(result) }),
    ...(subgraphOf(engine, name) && { state: configAt(thread, inner) }),
  });
  return {
    values: engine.program.state(slots),
    next: tasks.filter(([, , isDue]) => isDue).map(([, name]) => name),
    tasks: tasks.map(toTask),
    config: configAt(thread, namespace, id),
    metadata: { source, step, thread_id: thread, parents: parentsOf(namespace) },
    createdAt: new Date(Math.min(time, 8.64e15)).toISOString(),
    parentConfig: parent ? configAt(thread, namespace, parent) : undefined,
  };
}

export async function readState(
  root: Engine,
  saver: Saver | undefined,
  config: RunnableConfig,
  withSubgraphs: boolean,
): Promise<StateSnapshot> {
  const place = placeOf(config.configurable);
  const [thread, namespace] = place;
  const engine = engineAt(root, namespace);
  const found = await call<NativeSnapshot | undefined>(
    () => engine.native(saver).state(new Host(engine.program, config), place),
    saver?.wasmPart ?? "core",
  );
  if (!found) return { values: {}, next: [], tasks: [], config: configAt(thread, namespace) };
  const snapshot = toSnapshot(engine, thread, found);
  for (const task of withSubgraphs ? snapshot.tasks : []) {
    if (task.state) task.state = await readState(root, saver, task.state as CheckpointConfig, true);
  }
  return snapshot;
}

export async function* readHistory(
  root: Engine,
  saver: Saver | undefined,
  config: RunnableConfig,
  options: HistoryOptions,
): AsyncGenerator<StateSnapshot> {
  const place = placeOf(config.configurable);
  const engine = engineAt(root, place[1]);
  const { source, step, ...others } = options.filter ?? {};
  const query = { limit: options.limit, before: options.before?.configurable?.checkpoint_id, source, step };
  const history = await call<NativeHistory>(
    () => engine.native(saver).history(new Host(engine.program, config), place, query),
    saver?.wasmPart ?? "core",
  );
  try {
    for (;;) {
      const page = await call<NativeSnapshot[]>(() => history.nextPage(), "core");
      if (page.length === 0) return;
      for (const snapshot of page.map((native) => toSnapshot(engine, place[0], native))) {
        // The rest of the metadata is the same throughout a namespace, so one mismatch is final.
        const differs = ([key, value]: [string, unknown]) =>
          value !== undefined &&
          JSON.stringify(value) !== JSON.stringify(snapshot.metadata?.[key as keyof CheckpointMetadata]);
        if (Object.entries(others).some(differs)) return;
        yield snapshot;
      }
    }
  } finally {
    history.free();
  }
}
