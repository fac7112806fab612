import { GraphBubbleUp } from "../errors.js";

export const START = "__start__";
export const END = "__end__";
export const INTERRUPT = "__interrupt__";

/** Runs a node in the next step, on `args` in place of the state. */
export class Send<Node extends string = string, Args = unknown> {
  constructor(
    readonly node: Node,
    readonly args: Args,
  ) {}
}

/** In an update, sets a field without its reducer. */
export class Overwrite<Value = unknown> {
  readonly __overwrite__: Value;

  constructor(value: Value) {
    this.__overwrite__ = value;
  }

  get value(): Value {
    return this.__overwrite__;
  }
}

export const isOverwrite = (value: unknown): value is Overwrite =>
  typeof value === "object" && value !== null && "__overwrite__" in value;

export type Destination<Node extends string = string> = Node | Send<Node>;

export interface CommandFields<Resume, Update, Node extends string> {
  /** The answer to every open interrupt, or answers by interrupt id. */
  resume?: Resume;
  update?: Update | [string, unknown][];
  goto?: Destination<Node> | Destination<Node>[];
  /** `Command.PARENT` sends this to the graph that runs this one. */
  graph?: string;
}

/** Returned by a node, it updates the state and picks what runs next. As an input, it resumes a thread. */
export class Command<Resume = unknown, Update = never, Node extends string = never> {
  static readonly PARENT = "__parent__";

  readonly resume: Resume | undefined;
  readonly update: Update | [string, unknown][] | undefined;
  readonly goto: Destination<Node>[];
  readonly graph: string | undefined;

  constructor({ resume, update, goto, graph }: CommandFields<Resume, Update, Node>) {
    this.resume = resume;
    this.update = update;
    this.goto = Array.isArray(goto) ? goto : goto ? [goto] : [];
    this.graph = graph;
  }

  /** @internal LangChain's tools pass on what has this mark, and turn anything else into text. */
  get lc_direct_tool_output(): true {
    return true;
  }
}

export type AnyCommand = Command<unknown, unknown, string>;

export const isCommand = (value: unknown): value is AnyCommand => value instanceof Command;

/** Carries a command out of a subgraph, to the node that runs it. */
export class ParentCommand extends GraphBubbleUp {
  override name = "ParentCommand";

  constructor(readonly command: AnyCommand) {
    super("A Command was sent to the parent graph, but this graph is not running inside one.", "PARENT_COMMAND");
  }
}

export const isParentCommand = (error: unknown): error is ParentCommand => error instanceof ParentCommand;

export interface Interrupt<Value = unknown> {
  id: string;
  value: Value;
}

export const isInterrupted = <Value = unknown>(result: unknown): result is { [INTERRUPT]: Interrupt<Value>[] } =>
  typeof result === "object" && result !== null && INTERRUPT in result && Array.isArray(result[INTERRUPT]);
