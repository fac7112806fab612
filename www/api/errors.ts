/** Every error that threadkeep raises itself. `code` is stable; the message is not. */
export class ThreadkeepError extends Error {
  override name = "ThreadkeepError";
  readonly code: string;

  constructor(message: string, code = "INVALID_ARGUMENT", options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }

  /** The same as `code`, under LangGraph.js's name. */
  get lc_error_code(): string {
    return this.code;
  }
}

export class GraphRecursionError extends ThreadkeepError {
  override name = "GraphRecursionError";
}

export class GraphValueError extends ThreadkeepError {
  override name = "GraphValueError";
}

export class InvalidUpdateError extends ThreadkeepError {
  override name = "InvalidUpdateError";
}

export class EmptyInputError extends ThreadkeepError {
  override name = "EmptyInputError";
}

export class UnreachableNodeError extends ThreadkeepError {
  override name = "UnreachableNodeError";
}

export class StorageError extends ThreadkeepError {
  override name = "StorageError";
}

export class ModelError extends ThreadkeepError {
  override name = "ModelError";
}

/** Not a failure: it carries control flow up through user code. */
export class GraphBubbleUp extends ThreadkeepError {
  override name = "GraphBubbleUp";
}

/** Unwinds a node that has paused. Catching it does not cancel the pause. */
export class GraphInterrupt extends GraphBubbleUp {
  override name = "GraphInterrupt";
}

export const isGraphBubbleUp = (error: unknown): error is GraphBubbleUp => error instanceof GraphBubbleUp;
export const isGraphInterrupt = (error: unknown): error is GraphInterrupt => error instanceof GraphInterrupt;

const CLASSES: [RegExp, typeof ThreadkeepError][] = [
  [/^GRAPH_RECURSION/, GraphRecursionError],
  [/^MISSING_CHECKPOINTER/, GraphValueError],
  [/^INVALID_.*(UPDATE|RETURN_VALUE)/, InvalidUpdateError],
  [/^EMPTY_INPUT/, EmptyInputError],
  [/^UNREACHABLE_NODE/, UnreachableNodeError],
  [/^PAUSED/, GraphInterrupt],
  [/^(STORAGE|DAMAGED|NEWER)_/, StorageError],
  [/^MODEL_/, ModelError],
];

export function errorOf(code: string, message: string, options?: ErrorOptions): ThreadkeepError {
  const Class = CLASSES.find(([pattern]) => pattern.test(code))?.[1] ?? ThreadkeepError;
  return new Class(message, code, options);
}

export const unsupported = (what: string): ThreadkeepError =>
  errorOf("UNSUPPORTED_OPTION", `threadkeep does not support ${what}. Remove it: see docs/langgraph.md.`);

/** Refuses the options that are set and are not `known`. */
export function refuseOthers(options: object, known: readonly string[], where: string): void {
  for (const [key, value] of Object.entries(options)) {
    if (value !== undefined && !known.includes(key)) throw unsupported(`the option "${key}" of ${where}`);
  }
}
