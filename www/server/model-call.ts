// The page names a step and sends the conversation. All the rest of a model request is decided here.
import * as v from "valibot";
import { type Step, stepsOf } from "./instructions.js";
import type { HandlerOptions } from "./options.js";
import { type Tool, toolsFor } from "./tools.js";
import { Id } from "./visit.js";

// No system role, and no part that makes the provider fetch a URL.
const OpenAiMessage = v.object({
  role: v.picklist(["user", "assistant", "tool"]),
  content: v.string(),
  tool_call_id: v.optional(v.string()),
  tool_calls: v.optional(v.array(v.looseObject({}))),
  reasoning_content: v.optional(v.string()),
  reasoning_details: v.optional(v.array(v.unknown())),
  thinking_blocks: v.optional(v.array(v.unknown())),
});
const AnthropicBlock = v.looseObject({
  type: v.picklist(["text", "tool_use", "tool_result", "thinking", "redacted_thinking"]),
  content: v.optional(v.string()),
});
const AnthropicMessage = v.object({ role: v.picklist(["user", "assistant"]), content: v.array(AnthropicBlock) });

export interface ModelCall {
  step: string;
  key: string;
  /** The shopper's message that this helps to answer. */
  turn: string;
  url: string;
  headers: Record<string, string>;
  body: string;
  maxTokens: number;
}

/** The function throws a `ValiError` if the page sent anything but a step and its messages. */
export function modelCalls(
  { model, instructions }: HandlerOptions,
  tools: Tool[],
  maxTokens: number,
): (sent: unknown) => ModelCall {
  const steps = stepsOf(instructions);
  const isAnthropic = model.protocol === "anthropic";
  const Sent = v.strictObject({
    step: v.picklist([...steps.keys()]),
    key: Id,
    turn: Id,
    messages: v.pipe(v.array(isAnthropic ? AnthropicMessage : OpenAiMessage), v.nonEmpty()),
    mayCallTools: v.boolean(),
  });
  const apiKey = model.apiKey?.trim();
  const url = new URL(model.baseUrl);
  url.pathname = url.pathname.replace(/\/*$/, isAnthropic ? "/messages" : "/chat/completions");
  const headers = {
    "content-type": "application/json",
    ...(isAnthropic && { "anthropic-version": "2023-06-01" }),
    ...(apiKey && (isAnthropic ? { "x-api-key": apiKey } : { authorization: `Bearer ${apiKey}` })),
  };

  return (sent) => {
    const { step, key, turn, messages, mayCallTools } = v.parse(Sent, sent);
    const { instructions: system, isSmall } = steps.get(step) as Step;
    const offered = isSmall ? [] : toolsFor(tools, step);
    const choice = mayCallTools ? "auto" : "none";
    const body = isAnthropic
      ? {
          system,
          max_tokens: maxTokens,
          messages,
          ...(offered.length > 0 && {
            tools: offered.map(({ name, description, parameters }) => ({
              name,
              description,
              input_schema: parameters,
            })),
            tool_choice: { type: choice },
          }),
        }
      : {
          [url.host.includes("openai.") ? "max_completion_tokens" : "max_tokens"]: maxTokens,
          stream_options: { include_usage: true },
          messages: [{ role: "system", content: system }, ...messages],
          ...(offered.length > 0 && {
            tools: offered.map(({ name, description, parameters }) => ({
              type: "function",
              function: { name, description, parameters },
            })),
            tool_choice: choice,
          }),
        };
    const common = { model: (isSmall && model.small) || model.main, stream: true };
    return { step, key, turn, maxTokens, url: url.href, headers, body: JSON.stringify({ ...common, ...body }) };
  };
}
