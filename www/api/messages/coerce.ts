// Messages in every form that LangGraph.js takes.
import { errorOf } from "../errors.js";
import {
  AIMessage,
  AIMessageChunk,
  type AIMessageFields,
  BaseMessage,
  HumanMessage,
  type MessageContent,
  RemoveMessage,
  SystemMessage,
  ToolMessage,
  type ToolMessageFields,
} from "./classes.js";

type Role = "user" | "human" | "assistant" | "ai" | "system" | "developer" | "tool" | "remove" | (string & {});

/** One of LangChain's own messages. */
export interface ForeignMessage {
  content: unknown;
  _getType(): string;
}

export type MessageLike =
  | BaseMessage
  | ForeignMessage
  | string
  | [Role, MessageContent]
  | (({ role: Role } | { type: Role }) & { content?: MessageContent | null; [field: string]: unknown });

const NO_FIELDS = { id: undefined as never, tool_call_id: "" };

/** A message of the type with this tag, for its fields to be filled in. */
export function blankMessage(type: string): BaseMessage | undefined {
  switch (type) {
    case "human":
      return new HumanMessage(NO_FIELDS);
    case "ai":
      return new AIMessage(NO_FIELDS);
    case "tool":
      return new ToolMessage(NO_FIELDS);
    case "system":
      return new SystemMessage(NO_FIELDS);
    case "remove":
      return new RemoveMessage(NO_FIELDS);
    default:
      return undefined;
  }
}

export const isForeignMessage = (value: object): value is ForeignMessage =>
  typeof (value as ForeignMessage)._getType === "function" && !(value instanceof BaseMessage);

const refuse = (problem: string) =>
  errorOf(
    "INVALID_MESSAGE",
    `${problem} A message is a string, [role, content], { role, content } or a message object.`,
  );

export function toMessage(like: MessageLike): BaseMessage {
  if (like instanceof BaseMessage && !(like instanceof AIMessageChunk)) return like;
  if (typeof like === "string") return new HumanMessage(like);
  if (typeof like !== "object" || like === null) throw refuse(`${String(like)} is not a message.`);
  if (Array.isArray(like)) return build(like[0], { content: like[1] });
  const fields = like as Record<string, unknown>;
  if (fields.lc === 1 && Array.isArray(fields.id)) {
    // What JSON.stringify makes of a LangChain message.
    return build(
      String(fields.id.at(-1))
        .replace(/Message(Chunk)?$/, "")
        .toLowerCase(),
      fields.kwargs as object,
    );
  }
  return build(String(fields.role ?? (isForeignMessage(like) ? like._getType() : fields.type)), fields);
}

function build(role: string, fields: AIMessageFields & Partial<ToolMessageFields>): BaseMessage {
  switch (role) {
    case "user":
    case "human":
      return new HumanMessage(fields);
    case "assistant":
    case "ai":
      return withParsedCalls(new AIMessage(fields));
    case "system":
      return new SystemMessage(fields);
    case "developer":
      return new SystemMessage({
        ...fields,
        additional_kwargs: { ...fields.additional_kwargs, __openai_role__: role },
      });
    case "tool":
      if (typeof fields.tool_call_id !== "string") throw refuse("A tool message needs a tool_call_id.");
      return new ToolMessage(fields as ToolMessageFields);
    case "remove":
      if (typeof fields.id !== "string") throw refuse("A removal needs an id.");
      return new RemoveMessage({ id: fields.id });
    default:
      throw refuse(`"${role}" is not a role: use user, assistant, system or tool.`);
  }
}

/** Takes tool calls in OpenAI's wire form too. */
function withParsedCalls(message: AIMessage): AIMessage {
  if (message.tool_calls.length === 0) return message;
  message.tool_calls = message.tool_calls.flatMap((call) => {
    const wire = (call as { function?: { name: string; arguments: string } }).function;
    if (!wire) return [call];
    const { id } = call;
    try {
      return [{ id, name: wire.name, args: JSON.parse(wire.arguments || "{}"), type: "tool_call" as const }];
    } catch (error) {
      message.invalid_tool_calls = [
        ...message.invalid_tool_calls,
        { id, name: wire.name, args: wire.arguments, error: String(error) },
      ];
      return [];
    }
  });
  return message;
}

/** What one of LangChain's prompt templates gives. */
export interface PromptValue {
  toChatMessages(): MessageLike[];
}

export function toMessages(given: MessageLike | readonly MessageLike[] | PromptValue): BaseMessage[] {
  if (Array.isArray(given)) return (given as MessageLike[]).map(toMessage);
  return ((given as Partial<PromptValue> | null)?.toChatMessages?.() ?? [given as MessageLike]).map(toMessage);
}
