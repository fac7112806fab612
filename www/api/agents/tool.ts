import { errorOf, refuseOthers } from "../errors.js";
import { type AnyCommand, isCommand } from "../graph/commands.js";
import type { RunnableConfig, Runtime } from "../graph/config.js";
import { inTask, taskFor, taskOf } from "../graph/context.js";
import { validate } from "../graph/standard-schema.js";
import { type ContentPart, type MessageContent, type ToolCall, ToolMessage } from "../messages/classes.js";
import { isForeignMessage, toMessage } from "../messages/coerce.js";
import { type Described, type JsonSchema, type Schema, toStandardSchema } from "../models/schemas.js";

export interface ToolOptions<Given extends Schema> {
  name: string;
  description?: string;
  schema?: Given;
  /** A call that was cut off may run again, with the same `idempotencyKey`. Otherwise its outcome is reported as unknown. */
  repeatable?: boolean;
  /** The run pauses with an `ApprovalRequest` until it is resumed, by the interrupt's id, with an `Approval`. */
  needsApproval?: boolean;
  /** With `content_and_artifact`, the function returns a pair, and the model sees only its first part. */
  responseFormat?: "content" | "content_and_artifact";
}

export interface ApprovalRequest {
  type: "approval";
  tool: string;
  callId: string;
  args: Record<string, unknown>;
}

export type Approval =
  { type: "approve" } | { type: "edit"; args: Record<string, unknown> } | { type: "decline"; reason?: string };

/** Inside a ToolNode. `idempotencyKey` is the call's own. */
export interface ToolRuntime<State = unknown, Context = unknown> extends Runtime<Context> {
  toolCall: ToolCall;
  toolCallId: string;
  state: State;
  config: RunnableConfig<Context>;
}

export interface Tool<Args = never, Result = unknown, Given extends Schema = Schema>
  extends Readonly<ToolOptions<Given>> {
  invoke(
    call: ToolCall & { type: "tool_call" },
    config?: RunnableConfig,
  ): Promise<ToolMessage | Extract<Result, AnyCommand>>;
  invoke(args: Args, config?: RunnableConfig): Promise<Result>;
}

/** The key under which a ToolNode names the tool whose call it has cleared. */
export const APPROVED = Symbol("approved");

const isCall = (input: unknown): input is ToolCall => (input as ToolCall | undefined)?.type === "tool_call";

function toContent(result: unknown): MessageContent {
  if (typeof result === "string") return result;
  const isParts =
    Array.isArray(result) &&
    result.length > 0 &&
    result.every(
      (part) =>
        (part?.type === "text" && typeof part.text === "string" && Object.keys(part).length === 2) ||
        (part?.type === "image_url" && part.image_url),
    );
  return isParts
    ? (result as ContentPart[])
    : (JSON.stringify(result, (_, value) => (typeof value === "bigint" ? String(value) : value)) ?? "");
}

export function toToolMessage(
  result: unknown,
  { id = "", name }: ToolCall,
  artifact?: unknown,
): ToolMessage | AnyCommand {
  if (result instanceof ToolMessage || isCommand(result)) return result;
  if (isForeignMessage(Object(result))) return toMessage(result as never) as ToolMessage;
  return new ToolMessage({ content: toContent(result), tool_call_id: id, name, status: "success", artifact });
}

/** A function that a model can call. Its arguments are checked against the schema first. */
export function tool<
  Result,
  Given extends Schema = JsonSchema,
  Args = Described<Given>,
  State = unknown,
  Context = unknown,
>(
  run: (args: Args, runtime: ToolRuntime<State, Context>) => Result | Promise<Result>,
  options: ToolOptions<Given>,
): Tool<Args, Result, Given> {
  refuseOthers(options, ["name", "description", "schema", "repeatable", "needsApproval", "responseFormat"], "tool");
  if (typeof run !== "function" || !options.name)
    throw errorOf("INVALID_ARGUMENT", "A tool needs a function and a name.");
  for (const key of ["needsApproval", "repeatable"] as const) {
    if (typeof (options[key] ?? false) !== "boolean")
      throw errorOf("INVALID_ARGUMENT", `${key} must be true or false.`);
  }
  const checker = options.schema && toStandardSchema(options.schema);

  async function invoke(input: unknown, config: RunnableConfig = {}): Promise<unknown> {
    const call = isCall(input) ? input : undefined;
    if (
      options.needsApproval &&
      (call || taskFor(config)) &&
      (config as { [APPROVED]?: string })[APPROVED] !== options.name
    ) {
      throw errorOf(
        "APPROVAL_REQUIRED",
        `Tool "${options.name}" needs approval, so its calls must go through a ToolNode.`,
      );
    }
    const given = call ? call.args : input;
    const args = checker ? await validate(checker, given, "arguments", "INVALID_TOOL_ARGUMENTS") : given;
    const runtime = (call ? { ...config, toolCall: call, toolCallId: call.id, config } : config) as ToolRuntime<
      State,
      Context
    >;
    const result: unknown = await inTask(taskOf(config), () => run(args as Args, runtime));
    const [content, artifact] = options.responseFormat === "content_and_artifact" ? (result as unknown[]) : [result];
    return call ? toToolMessage(content, call, artifact) : content;
  }
  return { ...options, invoke } as Tool<Args, Result, Given>;
}
