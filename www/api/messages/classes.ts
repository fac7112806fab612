export type MessageType = "human" | "ai" | "system" | "tool" | "remove";
export type ContentPart = { type: string; [key: string]: unknown };
type ContentBlock = { type: "text"; text: string } | { type: "image" | "audio" | "video" | "file"; url: string };
export type MessageContent = string | ContentPart[];

export interface ToolCall {
  id?: string;
  name: string;
  args: Record<string, unknown>;
  type?: "tool_call";
}

/** A call whose arguments were not JSON. */
export interface InvalidToolCall {
  id?: string;
  name?: string;
  args?: string;
  error?: string;
  type?: "invalid_tool_call";
}

export interface UsageMetadata {
  input_tokens: number;
  output_tokens: number;
  total_tokens: number;
}

export interface MessageFields {
  content?: MessageContent;
  contentBlocks?: ContentPart[];
  id?: string;
  name?: string;
  additional_kwargs?: Record<string, unknown>;
  response_metadata?: Record<string, unknown>;
}

export interface AIMessageFields extends MessageFields {
  tool_calls?: ToolCall[];
  invalid_tool_calls?: InvalidToolCall[];
  usage_metadata?: UsageMetadata;
}

export interface ToolMessageFields extends MessageFields {
  tool_call_id: string;
  status?: "success" | "error";
  artifact?: unknown;
}

/** LangChain knows a message by this symbol, so its chat models take ours. */
const LANGCHAIN_MESSAGE = Symbol.for("langchain.message");

const fieldsOf = <Fields extends MessageFields>(given: MessageContent | Fields): Partial<Fields> =>
  (typeof given === "string" || Array.isArray(given) ? { content: given } : given) as Partial<Fields>;

export abstract class BaseMessage {
  // LangChain's types take a message that may have other fields.
  [field: string]: unknown;
  declare readonly type: MessageType;
  declare content: MessageContent;
  declare id: string | undefined;
  declare name: string | undefined;
  declare additional_kwargs: Record<string, unknown>;
  declare response_metadata: Record<string, unknown>;

  constructor(type: MessageType, fields: MessageFields) {
    this.type = type;
    this.content = fields.content ?? fields.contentBlocks ?? "";
    this.id = fields.id;
    this.name = fields.name;
    this.additional_kwargs = fields.additional_kwargs ?? {};
    this.response_metadata = fields.response_metadata ?? {};
  }

  static isInstance<T>(this: abstract new (...parts: never[]) => T, value: unknown): value is T {
    // biome-ignore lint/complexity/noThisInStatic: each subclass asks about itself
    return isOfClass(value, this);
  }

  get contentBlocks(): ContentBlock[] {
    return typeof this.content === "string" ? [{ type: "text", text: this.content }] : (this.content as ContentBlock[]);
  }

  /** The content's text, with any other parts left out. */
  get text(): string {
    if (typeof this.content === "string") return this.content;
    return this.content
      .map((part) => (typeof part === "string" ? part : part.type === "text" ? part.text : ""))
      .join("");
  }

  get [LANGCHAIN_MESSAGE](): true {
    return true;
  }

  getType(): MessageType {
    return this.type;
  }

  _getType(): MessageType {
    return this.type;
  }
}

export class HumanMessage extends BaseMessage {
  declare readonly type: "human";

  constructor(fields: MessageContent | MessageFields) {
    super("human", fieldsOf(fields));
  }
}

export class SystemMessage extends BaseMessage {
  declare readonly type: "system";

  constructor(fields: MessageContent | MessageFields) {
    super("system", fieldsOf(fields));
  }
}

export class AIMessage extends BaseMessage {
  declare readonly type: "ai";
  declare tool_calls: ToolCall[];
  declare invalid_tool_calls: InvalidToolCall[];
  declare usage_metadata: UsageMetadata | undefined;

  constructor(given: MessageContent | AIMessageFields) {
    const fields = fieldsOf(given);
    super("ai", fields);
    this.tool_calls = fields.tool_calls ?? [];
    this.invalid_tool_calls = fields.invalid_tool_calls ?? [];
    this.usage_metadata = fields.usage_metadata;
  }
}

/** A piece of a reply that is still being written. */
export class AIMessageChunk extends AIMessage {
  concat(next: AIMessage): AIMessageChunk {
    const { usage_metadata = this.usage_metadata } = next;
    return new AIMessageChunk({
      id: next.id ?? this.id,
      content: this.text + next.text,
      additional_kwargs: { ...this.additional_kwargs, ...next.additional_kwargs },
      response_metadata: { ...this.response_metadata, ...next.response_metadata },
      tool_calls: [...this.tool_calls, ...next.tool_calls],
      invalid_tool_calls: [...this.invalid_tool_calls, ...next.invalid_tool_calls],
      usage_metadata,
    });
  }
}

export class ToolMessage extends BaseMessage {
  declare readonly type: "tool";
  declare tool_call_id: string;
  declare status: "success" | "error" | undefined;
  declare artifact: unknown;

  constructor(fields: ToolMessageFields);
  constructor(content: MessageContent, toolCallId: string, name?: string);
  constructor(given: MessageContent | ToolMessageFields, toolCallId = "", name?: string) {
    const fields = fieldsOf(given);
    super("tool", fields);
    this.name ??= name;
    this.tool_call_id = fields.tool_call_id ?? toolCallId;
    this.status = fields.status;
    this.artifact = fields.artifact;
  }

  /** @internal LangChain's tools pass on what has this mark, and turn anything else into text. */
  get lc_direct_tool_output(): true {
    return true;
  }
}

/** In an update, removes the message with this id. */
export class RemoveMessage extends BaseMessage {
  declare readonly type: "remove";
  declare id: string;

  constructor(fields: { id: string }) {
    super("remove", fields);
  }
}

/** Whether a field is as the constructor leaves it, and so need not be stored. */
export function isBlankField(key: string, value: unknown): boolean {
  if (typeof value !== "object" || value === null) return value === undefined;
  if (key === "tool_calls" || key === "invalid_tool_calls") return (value as unknown[]).length === 0;
  if (key !== "additional_kwargs" && key !== "response_metadata") return false;
  for (const _ in value) return false;
  return true;
}

/** LangChain's own messages count as those of the same type. */
function isOfClass(value: unknown, Class: abstract new (...parts: never[]) => unknown): boolean {
  const type = (value as Partial<BaseMessage> | null | undefined)?._getType?.();
  const classes = {
    human: HumanMessage,
    ai: AIMessage,
    system: SystemMessage,
    tool: ToolMessage,
    remove: RemoveMessage,
  };
  return (
    value instanceof Class || (type !== undefined && [BaseMessage, classes[type]].some((known) => known === Class))
  );
}
