// The tuples that cross to and from `src/web/`.

/** Each channel's value by its number, with a hole where it has none. */
export type Slots = unknown[];
export type NativeWrite = [channel: number, value: unknown, overwrite: boolean];
export type NativeInterrupt = [id: string, value: unknown];
export type NativePlace = [thread: string, namespace: string, checkpoint: string | undefined];

export type NativeInput =
  | ["values", values: unknown]
  | ["continue"]
  | ["command", resume: unknown, update: unknown]
  | ["answers", answers: [id: string, answer: unknown][], update: unknown];

export type NativeResult = [Slots, interrupts: NativeInterrupt[] | undefined];

export type NativeEvent =
  | ["values", Slots]
  | ["update", node: number, NativeWrite[], cached: boolean]
  | ["paused", NativeInterrupt[]]
  | ["emitted", [mode: "custom" | "messages", chunk: unknown]];

export type NativeTask = [
  id: string,
  node: string,
  isDue: boolean,
  send: number | undefined,
  namespace: string,
  result: NativeWrite[] | undefined,
  error: [name: string, message: string] | undefined,
  NativeInterrupt[],
];

export type NativeSnapshot = [
  Slots,
  namespace: string,
  id: string,
  parent: string | undefined,
  step: number,
  source: "input" | "loop" | "update" | "fork",
  time: number,
  NativeTask[],
];

export type NativeDrawing = [
  nodes: string[],
  edges: [source: string, target: string, conditional: boolean, label: string | undefined][],
  mermaid: string,
];

export type NativeThread = [id: string, created: number, updated: number, status: string, metadata: string | undefined];
export type NativeItem = [namespace: string[], key: string, value: string, created: number, updated: number];
