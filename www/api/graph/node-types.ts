// The types of nodes and routers, which hold them to a graph's state and its nodes' names.
import type { Command, Destination, END, Send } from "./commands.js";
import type { Runtime } from "./config.js";
import type { RetryPolicy } from "./program.js";
import type { StateLike } from "./state.js";

export type MaybePromise<T> = T | Promise<T>;
// A node may be declared to return a bare `Command`. `OnlyKnownKeys` checks one that says more.
type AnyNodeCommand<Update> = Command<unknown, Update | Record<string, unknown>, string>;

export type NodeResult<Update> =
  | Update
  | AnyNodeCommand<Update>
  | Send
  | (Update | AnyNodeCommand<Update>)[]
  | undefined
  // biome-ignore lint/suspicious/noConfusingVoidType: a node may have no return statement
  | void;

/** A node's type, for a function that is written apart from its graph: `GraphNode<typeof State>`. */
export type GraphNode<
  Of extends { State: unknown; Update: unknown },
  Context = unknown,
  _Ends extends string = string,
> = (state: Of["State"], runtime: Runtime<Context>) => MaybePromise<NodeResult<Of["Update"]>>;

export type ConditionalEdgeRouter<Of extends { State: unknown }, Context = unknown, Node extends string = string> = (
  state: Of["State"],
  runtime: Runtime<Context>,
) => MaybePromise<Route<Node>>;

export type Route<Node extends string> = Destination<Node | typeof END> | readonly Destination<Node | typeof END>[];

type KeysOf<Result> =
  Result extends Command<unknown, infer Update, string>
    ? KeysOf<Update>
    : Result extends readonly (infer Item)[]
      ? KeysOf<Item>
      : Result extends Send
        ? never
        : Result extends object
          ? string extends keyof Result
            ? never
            : keyof Result
          : never;

/** TypeScript lets a function return keys that its type lacks, so a misspelt one is caught here. */
export type OnlyKnownKeys<Result, Update> = [Exclude<KeysOf<Awaited<Result>>, keyof Update>] extends [never]
  ? unknown
  : { "returns a key that the state does not have": Exclude<KeysOf<Awaited<Result>>, keyof Update> };

/** A router that is declared to return any string is taken at its word. */
type NamesOf<Chosen> = Chosen extends readonly (infer Item)[]
  ? NamesOf<Item>
  : Chosen extends Send<infer Name>
    ? NamesOf<Name>
    : string extends Chosen
      ? never
      : Chosen;

export type OnlyKnownNodes<Chosen, Node> = [Exclude<NamesOf<Awaited<Chosen>>, Node | typeof END>] extends [never]
  ? unknown
  : { "goes to a node that the graph does not have": Exclude<NamesOf<Awaited<Chosen>>, Node | typeof END> };

/** A compiled graph, a ToolNode, or one of LangChain's runnables. */
export interface Invokable {
  invoke(input: never, config: never): unknown;
}

export interface NodeOptions<Input = unknown> {
  /** The fields that the node reads, if not the whole state. */
  input?: StateLike<Input>;
  /** Where its Commands may go. */
  ends?: readonly string[];
  /** Waits until all other work has ended. */
  defer?: boolean;
  retryPolicy?: RetryPolicy;
  metadata?: Record<string, unknown>;
  /** The graph that the node calls, so that its state can be read. */
  subgraphs?: readonly Invokable[];
}

export type NodeLike<State, Update, Context> =
  ((state: State, runtime: Runtime<Context>) => MaybePromise<NodeResult<Update>>) | Invokable;
export type Nodes<Name extends string, Node> = Record<Name, Node> | readonly (readonly [Name, Node, NodeOptions?])[];
