import { totalUsage as total } from "#wasm";
import type { BaseMessage } from "../messages/classes.js";
import { call } from "../wasm.js";
import { toStored } from "./crossing.js";

/** For each model's name, the price of a million tokens. */
export type Prices = Record<string, { input: number; output: number }>;

/** An agent's running count. A reply that came with no counts is `unmetered`. */
export type Usage = Record<string, { input: number; output: number; unmetered: number }>;

export interface Totals {
  inputTokens: number;
  outputTokens: number;
  /** Missing if a price or a count is. */
  cost?: number;
}

/** Adds up some replies, or a thread's state. An agent's state counts its summaries too. */
export function totalUsage(
  of: readonly BaseMessage[] | { messages?: readonly BaseMessage[]; usage?: Usage },
  prices: Prices = {},
): Promise<Totals & { models: Record<string, Totals> }> {
  const { usage, messages = [] } = Array.isArray(of)
    ? { usage: undefined, messages: of }
    : (of as Exclude<typeof of, readonly unknown[]>);
  return call(async () =>
    JSON.parse(total(JSON.stringify({ usage, messages: usage ? [] : toStored([...messages]), prices }))),
  );
}
