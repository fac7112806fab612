import { answerCalls, taskEnd, taskWrite } from "#wasm";
import { stoppableCall } from "../abort.js";
import { errorOf, GraphBubbleUp, refuseOthers } from "../errors.js";
import { type AnyCommand, Command, END, isCommand, Send } from "../graph/commands.js";
import type { RunnableConfig } from "../graph/config.js";
import { inTask, taskFor } from "../graph/context.js";
import { Task } from "../graph/task.js";
import { AIMessage, type BaseMessage, type ToolCall, ToolMessage } from "../messages/classes.js";
import { type MessageLike, toMessage } from "../messages/coerce.js";
import { newMessageId } from "../messages/reducer.js";
import { toStored } from "../models/crossing.js";
import { preload } from "../wasm.js";
import { APPROVED, toToolMessage } from "./tool.js";

/** A tool of ours or of LangChain's. */
export interface Runnable {
  name: string;
  repeatable?: boolean;
  needsApproval?: boolean;
  invoke(call: never, config?: never): unknown;
}

type Input = readonly MessageLike[] | { messages: readonly MessageLike[] };
type Start = [ticket: number, place: number, key: string, edited: [args: string, remark: string] | undefined];

const messagesOf = (input: Input): readonly MessageLike[] =>
  Array.isArray(input) ? input : ((input as { messages?: MessageLike[] }).messages ?? []);

/** A result is saved, and a Command comes back from storage as its plain data. */
function revive(result: unknown): ToolMessage | AnyCommand {
  if (result instanceof ToolMessage || isCommand(result)) return result;
  const { update, goto, graph } = result as AnyCommand;
  return new Command({
    update,
    graph,
    goto: goto.map((to) => (typeof to === "string" ? to : new Send(to.node, to.args))),
  });
}

/** Answers the tool calls of the last AI message, side by side. */
export class ToolNode {
  readonly name: string;
  readonly #handlesErrors: boolean;

  constructor(
    readonly tools: readonly Runnable[],
    options: { name?: string; tags?: string[]; handleToolErrors?: boolean } = {},
  ) {
    refuseOthers(options, ["name", "tags", "handleToolErrors"], "ToolNode");
    const repeated = tools.find(({ name }, place) => tools.findIndex((other) => other.name === name) < place);
    if (repeated) throw errorOf("INVALID_ARGUMENT", `Two tools are named "${repeated.name}".`);
    this.name = options.name ?? "tools";
    this.#handlesErrors = options.handleToolErrors ?? true;
    preload("whole");
  }

  invoke(input: readonly MessageLike[], config?: RunnableConfig): Promise<ToolMessage[]>;
  invoke(input: { messages: readonly MessageLike[] }, config?: RunnableConfig): Promise<{ messages: ToolMessage[] }>;
  async invoke(input: Input, config: RunnableConfig = {}): Promise<unknown> {
    const task = taskFor(config);
    // A Send can hand the node a single call.
    const sent = (input as { lg_tool_call?: ToolCall }).lg_tool_call;
    const reply = sent ? new AIMessage({ tool_calls: [sent] }) : openCalls(messagesOf(input), task);
    const calls = [...reply.tool_calls, ...reply.invalid_tool_calls] as ToolCall[];
    const tools = this.tools.map(({ name, repeatable, needsApproval }) => ({ name, repeatable, needsApproval }));
    const request = JSON.stringify({ reply: (toStored([reply]) as unknown[])[0], tools });
    const start = ([ticket, place, key, edited]: Start) => {
      const call: ToolCall = {
        ...(calls[place] as ToolCall),
        type: "tool_call",
        ...(edited && { args: JSON.parse(edited[0]) }),
      };
      const branch =
        task &&
        new Task(
          task.host,
          ticket,
          task.input,
          { name: task.runtime.metadata.langgraph_node },
          task.runtime.metadata.langgraph_step,
          key,
        );
      this.#run(
        call,
        { ...(branch?.runtime ?? config), idempotencyKey: key, state: input, [APPROVED]: call.name },
        branch,
      ).then(
        (result) => {
          if (edited && result instanceof ToolMessage) result.content = result.text + edited[1];
          taskWrite(ticket, 0, result, false);
          taskEnd(ticket, false, undefined);
        },
        (thrown) => taskEnd(ticket, true, thrown),
      );
    };
    // A failing sibling does not cut a tool off. Only the end of the run does.
    const answers = await stoppableCall<unknown[]>([task ? undefined : config.signal], (stopper) =>
      answerCalls(request, start, task?.ticket, stopper),
    );
    const results = answers.map((answer, place) =>
      typeof answer === "string" ? failure(calls[place] as ToolCall, answer) : revive(answer),
    );
    if (!results.some(isCommand)) return Array.isArray(input) ? results : { messages: results };
    return results.map((result) => (isCommand(result) ? result : { messages: [result] }));
  }

  async #run(
    call: ToolCall,
    runtime: RunnableConfig & Record<string, unknown>,
    branch: Task | undefined,
  ): Promise<ToolMessage | AnyCommand> {
    const tool = this.tools.find(({ name }) => name === call.name) as Runnable;
    try {
      runtime.signal?.throwIfAborted();
      return toToolMessage(await inTask(branch, () => tool.invoke(call as never, runtime as never)), call);
    } catch (thrown) {
      // Whether a tool that was told to stop had its effect is not known.
      if (runtime.signal?.aborted) throw errorOf("ABORTED", `Tool "${call.name}" was stopped.`, { cause: thrown });
      if (!this.#handlesErrors || thrown instanceof GraphBubbleUp) throw thrown;
      return failure(call, `Error: ${thrown instanceof Error ? thrown.message : String(thrown)}`);
    } finally {
      if (branch) branch.isOver = true;
    }
  }
}

const failure = ({ id = "", name }: ToolCall, content: string) =>
  new ToolMessage({ content, tool_call_id: id, name, status: "error" });

/** The last AI message, without the calls that have a result already. */
function openCalls(messages: readonly MessageLike[], task: Task | undefined): AIMessage {
  const answered = new Set<string | undefined>();
  for (let place = messages.length - 1; place >= 0; place--) {
    const message: BaseMessage = toMessage(messages[place] as MessageLike);
    if (message instanceof ToolMessage) answered.add(message.tool_call_id);
    if (!(message instanceof AIMessage)) continue;
    const open = <Call extends { id?: string }>(calls: Call[]) => calls.filter(({ id }) => !answered.has(id));
    const id = message.id ?? (task ? undefined : newMessageId());
    return new AIMessage({
      id,
      tool_calls: open(message.tool_calls),
      invalid_tool_calls: open(message.invalid_tool_calls),
    });
  }
  throw errorOf("INVALID_ARGUMENT", "A ToolNode answers an AI message, and its input has none.");
}

/** A router: to `"tools"` if the last message makes calls, or else to `END`. */
export function toolsCondition(input: Input): "tools" | typeof END {
  const last = messagesOf(input).at(-1) as Partial<AIMessage> | undefined;
  return last?.tool_calls?.length || last?.invalid_tool_calls?.length ? "tools" : END;
}
