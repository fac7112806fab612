import { errorOf, refuseOthers } from "../errors.js";
import { preload } from "../wasm.js";
import { END, START } from "./commands.js";
import { CompiledStateGraph } from "./compiled.js";
import type { Runtime } from "./config.js";
import { type CompileOptions, Engine } from "./engine.js";
import type {
  ConditionalEdgeRouter,
  Invokable,
  MaybePromise,
  NodeLike,
  NodeOptions,
  NodeResult,
  Nodes,
  OnlyKnownKeys,
  OnlyKnownNodes,
  Route,
} from "./node-types.js";
import type { Action, Definition, RetryPolicy } from "./program.js";
import { isStandardSchema } from "./standard-schema.js";
import { AnnotationRoot, Field, fieldsOf, type StateLike } from "./state.js";

interface Schemas<In, Out, Context> {
  input?: StateLike<unknown, In>;
  output?: StateLike<Out>;
  context?: StateLike<Context>;
}

const invalid = (message: string) => errorOf("INVALID_GRAPH", message);

function toAction(given: unknown, what: string): Action {
  if (typeof given === "function") return given as Action;
  if (typeof (given as Invokable | undefined)?.invoke !== "function")
    throw invalid(`${what} must be a function, or have an invoke method.`);
  return (input, runtime) => (given as Invokable).invoke(input, runtime as never);
}

const isState = (given: unknown) => given instanceof AnnotationRoot || isStandardSchema(given);

export class StateGraph<
  State,
  Update,
  Node extends string = never,
  In = Partial<Update>,
  Out = State,
  Context = unknown,
> {
  readonly #definition: Definition;
  readonly #stateKeys: string[];
  #retryPolicy: RetryPolicy | undefined;

  constructor(
    state:
      | StateLike<State, Update>
      | (({ state: StateLike<State, Update> } | { stateSchema: StateLike<State, Update> }) & Schemas<In, Out, Context>),
    options?: Schemas<In, Out, Context> | StateLike<Context>,
  );
  constructor(first: unknown, second?: unknown) {
    const given = Object(first) as Record<string, unknown>;
    const isSet =
      !isState(first) &&
      ["state", "stateSchema", "input"].some((key) => isState(given[key]) && !(given[key] instanceof Field));
    const schemas: Record<string, unknown> = {
      ...(isState(second) ? { context: second } : (second as object)),
      ...(isSet ? given : { state: first }),
    };
    refuseOthers(schemas, ["state", "stateSchema", "input", "output", "context", "nodes"], "StateGraph");
    const state = fieldsOf(schemas.state ?? schemas.stateSchema ?? schemas.input);
    const [inputFields, outputFields] = [schemas.input, schemas.output].map((schema) =>
      schema ? fieldsOf(schema) : state,
    ) as [typeof state, typeof state];
    const contextSchema = isStandardSchema(schemas.context) ? schemas.context : undefined;
    this.#stateKeys = [...state.keys()];
    this.#definition = {
      fields: new Map(state),
      inputFields,
      outputKeys: [...outputFields.keys()],
      contextSchema,
      nodes: [],
      edges: [],
      routers: [],
    };
    this.#addFields(inputFields);
    this.#addFields(outputFields);
    preload();
  }

  #addFields(fields: Map<string, Field>): string[] {
    for (const [key, field] of fields) {
      const known = this.#definition.fields.get(key);
      if (!known) this.#definition.fields.set(key, field);
      else if (field.parts.reducer && field.parts.reducer !== known.parts.reducer)
        throw invalid(`"${key}" has a different reducer in two schemas. Share one field between them.`);
    }
    return [...fields.keys()];
  }

  addNode<Name extends string, Input = State, Result extends MaybePromise<NodeResult<Update>> = undefined>(
    name: Name,
    action: ((state: Input, runtime: Runtime<Context>) => Result) & OnlyKnownKeys<Result, Update>,
    options?: NodeOptions<Input>,
  ): StateGraph<State, Update, Node | Name, In, Out, Context>;
  addNode<Name extends string>(
    name: Name,
    action: Invokable,
    options?: NodeOptions,
  ): StateGraph<State, Update, Node | Name, In, Out, Context>;
  addNode<Name extends string>(
    nodes: Nodes<Name, NodeLike<State, Update, Context>>,
  ): StateGraph<State, Update, Node | Name, In, Out, Context>;
  addNode(name: string | Nodes<string, unknown>, action?: unknown, options: NodeOptions = {}): unknown {
    if (typeof name !== "string") {
      for (const [each, action, options] of listNodes(name)) this.addNode(each, action as Invokable, options);
      return this;
    }
    refuseOthers(options, ["input", "ends", "defer", "retryPolicy", "metadata", "subgraphs"], "addNode");
    this.#definition.nodes.push({
      name,
      action: toAction(action, `Node "${name}"`),
      reads: options.input ? this.#addFields(fieldsOf(options.input)) : this.#stateKeys,
      subgraph: options.subgraphs?.[0] ?? action,
      ends: options.ends ?? [],
      defer: Boolean(options.defer),
      retryPolicy: options.retryPolicy,
      metadata: options.metadata,
    });
    return this;
  }

  /** Adds the nodes, with an edge from each to the next. */
  addSequence<Name extends string>(
    nodes: Nodes<Name, NodeLike<State, Update, Context>>,
  ): StateGraph<State, Update, Node | Name, In, Out, Context> {
    const names = listNodes(nodes).map(([name]) => name);
    for (let place = 1; place < names.length; place++)
      this.#definition.edges.push([[names[place - 1] as string], names[place] as string]);
    return this.addNode(nodes);
  }

  /** With several sources, `to` waits for them all. */
  addEdge(from: Node | typeof START | readonly Node[], to: Node | typeof END): this {
    this.#definition.edges.push([[from].flat() as string[], to]);
    return this;
  }

  addConditionalEdges<const Chosen extends MaybePromise<Route<string>>>(
    source: Node | typeof START,
    router: (((state: State, runtime: Runtime<Context>) => Chosen) & OnlyKnownNodes<Chosen, Node>) | Invokable,
    paths?: readonly (Node | typeof END)[],
  ): this;
  addConditionalEdges(
    source: Node | typeof START,
    router: ((state: State, runtime: Runtime<Context>) => MaybePromise<Route<string> | boolean | number>) | Invokable,
    paths: Record<string, Node | typeof END>,
  ): this;
  addConditionalEdges(options: {
    source: Node | typeof START;
    path: ConditionalEdgeRouter<{ State: State }, Context>;
    pathMap?: object;
  }): this;
  addConditionalEdges(
    first: string | { source: string; path: unknown; pathMap?: object },
    router?: unknown,
    paths?: object,
  ): this {
    const { source, path, pathMap } =
      typeof first === "string" ? { source: first, path: router, pathMap: paths } : first;
    const pairs = Array.isArray(pathMap)
      ? pathMap.map((name: string) => [name, name] as const)
      : pathMap && Object.entries(pathMap);
    this.#definition.routers.push({
      source,
      action: toAction(path, `The router after "${source}"`),
      paths: pairs && new Map(pairs),
    });
    return this;
  }

  setEntryPoint(node: Node): this {
    return this.addEdge(START, node);
  }

  setFinishPoint(node: Node): this {
    return this.addEdge(node, END);
  }

  setNodeDefaults(defaults: { retryPolicy?: RetryPolicy }): this {
    refuseOthers(defaults, ["retryPolicy"], "setNodeDefaults");
    this.#retryPolicy = defaults.retryPolicy;
    return this;
  }

  /** In a page whose wasm is still loading, a fault in the graph is thrown by the first call instead. */
  compile(options: CompileOptions<Node> = {}): CompiledStateGraph<State, Update, Node, In, Out, Context> {
    const { fields, nodes, edges, routers } = this.#definition;
    const settled = nodes.map((node) => ({ ...node, retryPolicy: node.retryPolicy ?? this.#retryPolicy }));
    const definition = {
      ...this.#definition,
      fields: new Map(fields),
      nodes: settled,
      edges: [...edges],
      routers: [...routers],
    };
    return new CompiledStateGraph(new Engine(definition, options));
  }
}

const listNodes = (nodes: Nodes<string, unknown>) =>
  (Array.isArray(nodes) ? nodes : Object.entries(nodes)) as [name: string, action: unknown, options?: NodeOptions][];
