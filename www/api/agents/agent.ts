import { think } from "#wasm";
import { errorOf, refuseOthers } from "../errors.js";
import { StateGraph } from "../graph/builder.js";
import { END, START } from "../graph/commands.js";
import type { CompiledStateGraph } from "../graph/compiled.js";
import type { Runtime } from "../graph/config.js";
import { DEFAULT_RECURSION_LIMIT } from "../graph/run.js";
import { Annotation, MessagesValue } from "../graph/state.js";
import type { AIMessage, BaseMessage } from "../messages/classes.js";
import { type Bindable, ChatModel } from "../models/chat-model.js";
import { type Fetches, toLimit, toRequest } from "../models/crossing.js";
import { ModelRequest } from "../models/request.js";
import type { Usage } from "../models/usage.js";
import { toCount } from "../storage/names.js";
import type { Saver } from "../storage/savers.js";
import type { BaseStore } from "../storage/stores.js";
import { decode } from "../values/stored.js";
import { tool } from "./tool.js";
import { type Runnable, ToolNode, toolsCondition } from "./tool-node.js";

interface SummaryPolicy {
  afterMessages?: number;
  afterTokens?: number;
  keep?: number;
  model?: ChatModel;
}

export interface AgentOptions {
  model: ChatModel;
  tools?: readonly (Runnable & Bindable)[];
  systemPrompt?: string;
  checkpointer?: Saver;
  store?: BaseStore;
  name?: string;
  /** After this many replies with calls in one turn, the model has to answer in words. 10 by default. */
  maxRounds?: number;
  /** By default past 20 messages, keeping the last 10. The transcript itself stays whole. */
  summary?: false | SummaryPolicy;
  /** Where in the store this person's notes are. The model gets a `remember` tool, and sees the notes in every thread. */
  memory?: (runtime: Runtime) => string[];
}

const State = Annotation.Root({
  messages: MessagesValue,
  /** It covers the messages up to the one whose id is `through`. */
  summary: Annotation<{ text: string; through: string } | undefined>(),
  usage: Annotation<Usage | undefined>(),
});

export type AgentState = typeof State.State;
type Agent = CompiledStateGraph<AgentState, typeof State.Update, "model" | "tools">;

const DEFAULT_MAX_ROUNDS = 10;

function storeOf({ store }: Runtime): BaseStore {
  if (store) return store;
  throw errorOf("INVALID_ARGUMENT", "An agent with `memory` needs a `store`.");
}

function toPolicy(given: SummaryPolicy): SummaryPolicy {
  const counts = ["afterMessages", "afterTokens", "keep"] as const;
  refuseOthers(given, [...counts, "model"], "summary");
  return { ...given, ...Object.fromEntries(counts.map((name) => [name, toLimit(given[name], `summary.${name}`, 0)])) };
}

/** Leaves out what a summary has put beyond any window, so that a turn's cost does not follow the thread's length. */
function inReach({ messages, summary }: AgentState): BaseMessage[] {
  const covered = summary ? messages.findLastIndex(({ id }) => id === summary.through) : -1;
  const start = messages.findLastIndex(({ type }, place) => place <= covered && type === "human");
  return messages.filter(({ type }, place) => place >= start || type === "system");
}

const rememberTool = (memory: NonNullable<AgentOptions["memory"]>) =>
  tool(
    async ({ note }: { note: string }, runtime) => {
      await storeOf(runtime).remember(memory(runtime), note);
      return "Noted.";
    },
    {
      name: "remember",
      description: "Keeps a lasting fact about the user for later conversations.",
      schema: { type: "object", properties: { note: { type: "string", maxLength: 500 } }, required: ["note"] },
      repeatable: true,
    },
  );

/** A graph in which a model calls tools until it has an answer. */
export function createAgent(options: AgentOptions): Agent {
  refuseOthers(
    options,
    ["model", "tools", "systemPrompt", "checkpointer", "store", "name", "maxRounds", "summary", "memory"],
    "createAgent",
  );
  const { systemPrompt, checkpointer, store, name, summary = {}, memory } = options;
  if (!(options.model instanceof ChatModel))
    throw errorOf("INVALID_ARGUMENT", "createAgent needs a ChatModel as its model.");
  const policy = summary ? toPolicy(summary) : undefined;
  const maxRounds = toCount(options.maxRounds ?? DEFAULT_MAX_ROUNDS, "maxRounds");
  const tools = [...(options.tools ?? []), ...(memory ? [rememberTool(memory)] : [])];
  const model = options.model.bindTools(tools);

  async function reply(state: AgentState, runtime: Runtime): Promise<typeof State.Update> {
    const [request, fetches] = [new ModelRequest(runtime), [] as Fetches];
    const json = toRequest(inReach(state), {
      model: model.describe(fetches),
      state: { summary: state.summary, usage: state.usage },
      summary: policy && { ...policy, model: policy.model?.describe(fetches) },
      notes: memory && (await storeOf(runtime).recall(memory(runtime))),
      systemPrompt,
      maxRounds,
    });
    const update = decode(
      await request.send((ticket, onToken, stopper) => think(json, fetches, ticket, onToken, stopper)),
    ) as { messages: AIMessage[] };
    request.conclude(update.messages.at(-1) as AIMessage);
    return update;
  }

  return new StateGraph(State)
    .addNode("model", reply)
    .addNode("tools", new ToolNode(tools))
    .addEdge(START, "model")
    .addConditionalEdges("model", toolsCondition, ["tools", END])
    .addEdge("tools", "model")
    .compile({ checkpointer, store, name })
    .withConfig({ recursionLimit: Math.max(2 * maxRounds + 2, DEFAULT_RECURSION_LIMIT) });
}
