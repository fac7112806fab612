// Tokens are reserved before a call, and corrected once the provider has counted them.
import { Refused } from "./events.js";
import { Limiter } from "./limiter.js";
import { DAY_MS } from "./time.js";
import type { Visit } from "./visit.js";

const WARNING_SHARE = 0.8;
/** A count outlasts its day, so that a call which runs past midnight still finds it. */
const KEEP_MS = 2 * DAY_MS;

/** Takes what the call really used. */
export type Settle = (tokens: number) => Promise<void>;

export async function reserve(visit: Visit, reserved: number): Promise<Settle> {
  const { store, limits, options, customer } = visit;
  const day = Math.floor(Date.now() / DAY_MS);
  const budget = (name: string, tokens: number) => new Limiter(store, `tokens:${day}:${name}`, tokens, KEEP_MS);
  const shop = budget("shop", options.dailyTokens);
  // The narrowest comes first, so a visitor who is refused never holds any of the shop's budget.
  const budgets = [
    budget(`visitor:${visit.visitor}`, limits.visitorTokens),
    budget(`address:${visit.address}`, limits.addressTokens),
    ...(customer ? [] : [budget("guests", options.dailyTokens / 2)]),
    shop,
  ];
  for (const [place, one] of budgets.entries()) {
    if (await one.allows("", reserved)) continue;
    await Promise.all(budgets.slice(0, place + 1).map((taken) => taken.reward("", reserved)));
    const whose = one.keyPrefix.split(":")[3];
    throw new Refused(429, "insufficient_quota", `The day's budget of tokens is spent (${whose}).`);
  }
  return async (tokens) => {
    const counts = await Promise.all(budgets.map((one) => one.penalty("", tokens - reserved)));
    const spent = counts.at(-1)?.consumedPoints ?? 0;
    if (spent >= WARNING_SHARE * options.dailyTokens && (await store.add(`warned:${day}`, "1", KEEP_MS)))
      visit.report({ type: "budget", spent, dailyTokens: options.dailyTokens });
  };
}
