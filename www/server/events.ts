import type { Change, Customer } from "./shop.js";

export type Happening =
  /** `tokens` is the provider's count or, if none came, what was reserved. */
  | { type: "model_call"; step: string; tokens: number; outcome: "whole" | "stopped" | "failed" }
  | { type: "tool_call"; name: string; args: object }
  | { type: "write"; order: string; change: Change; key: string; outcome: "applied" | "refused" | "unknown" }
  | { type: "handoff"; ticket: string }
  | { type: "rating"; message: string; rating: "up" | "down" }
  /** The handler turned a request down. */
  | { type: "refusal"; code: string; message: string }
  /** Once a day, when 80% of `dailyTokens` has gone. */
  | { type: "budget"; spent: number; dailyTokens: number }
  /** The provider, the shop or the store failed. The page is not told the cause. */
  | { type: "failure"; cause: unknown };

export type HandlerEvent = Happening & {
  /** Names the request. A shopper who is shown an error is shown this too. */
  reference: string;
  customer?: Customer | null;
  conversation?: string;
};

/** @internal */
export function logTrouble(event: HandlerEvent): void {
  if (event.type === "failure") console.error(`threadkeep: request ${event.reference} failed:`, event.cause);
  if (event.type === "budget") console.warn("threadkeep: 80% of the day's tokens are spent.");
}

/** @internal Ends a request with a status, and words that a page may read. */
export class Refused extends Error {
  constructor(
    readonly status: number,
    readonly code: string,
    message: string,
    readonly headers: Record<string, string> = {},
  ) {
    super(message);
  }
}
