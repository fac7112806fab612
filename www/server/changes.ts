// Cancellations and returns: a quote, a token that binds its terms, and one write.
import * as v from "valibot";
import { Refused } from "./events.js";
import { attempt, KEEP_WRITES_MS, locked, recall } from "./once.js";
import { ownOrder } from "./orders.js";
import type { Change, Order, Quote, Refusal, Shop } from "./shop.js";
import { showItems, showQuote, showReceipt, showRefusal } from "./shown.js";
import { MINUTE_MS } from "./time.js";
import { issue, redeem } from "./tokens.js";
import { askShop, digest, type Visit } from "./visit.js";

const QUOTE_MS = 10 * MINUTE_MS;

interface Terms {
  order: string;
  change: Change;
  quote: Quote;
  /** The shop words its terms in this. */
  locale: string;
}

type Result = ReturnType<typeof showReceipt> | Refusal;

/** Why a card is shown again. */
type Cause = "changed" | "expired" | "unknown";

export type Outcome = { card: object } | { receipt: Result; isRepeat: boolean } | Refusal;

const isRefusal = (given: unknown): given is Refusal => Object(given).refused !== undefined;

const changesOf = ({ options }: Visit) => options.shop.changes as NonNullable<Shop["changes"]>;

/** The reason is left out: the same items, asked for in other words, are the same change. */
const keyOf = ({ visitor }: Visit, order: string, { kind, items }: Change) =>
  digest(visitor, order, kind, items.map(({ id, name, quantity }) => JSON.stringify([id ?? name, quantity])).sort());

async function cardOf(visit: Visit, terms: Terms, cause?: Cause): Promise<Outcome> {
  const { order, change, quote } = terms;
  const token = await issue(visit, "quote", terms, QUOTE_MS);
  const shown = { kind: change.kind, order, items: showItems(change.items), ...showQuote(quote, visit.locale) };
  return { card: { ...shown, cause, token } };
}

async function askTerms(visit: Visit, order: Order, change: Change, locale: string): Promise<Terms | Refusal> {
  const given = await askShop({ ...visit, locale }, (context) => changesOf(visit).quote(order, change, context));
  if (isRefusal(given)) return showRefusal(given.refused);
  if (!given || typeof given !== "object") throw new TypeError("changes.quote must give a quote, or { refused }.");
  const refund = given.refund && { amount: given.refund.amount, currency: given.refund.currency };
  const { terms } = showQuote(given, locale);
  return { order: `${order.number}`, change, quote: { refund, terms }, locale };
}

/** Changes nothing. */
export async function quote(visit: Visit, order: Order, change: Change): Promise<Outcome> {
  const earlier = await recall<Terms, Result>(visit, await keyOf(visit, `${order.number}`, change));
  if (earlier?.result) return { receipt: earlier.result, isRepeat: true };
  if (earlier) return cardOf(visit, earlier.terms, "unknown");
  const terms = await askTerms(visit, order, change, visit.locale);
  return isRefusal(terms) ? terms : cardOf(visit, terms);
}

export async function confirm(visit: Visit, sent: unknown): Promise<Outcome> {
  const token = await redeem<Terms>(visit, "quote", v.parse(v.object({ token: v.string() }), sent).token);
  if (!token || !visit.options.shop.changes) throw new Refused(403, "bad_token", "This is not one of your quotes.");
  const agreed = token.claims;
  const key = await keyOf(visit, agreed.order, agreed.change);

  const outcome = await locked(visit, await digest("order", agreed.order), async (): Promise<Outcome> => {
    const earlier = await recall<Terms, Result>(visit, key);
    if (earlier?.result) return { receipt: earlier.result, isRepeat: false };
    const order = await ownOrder(visit, agreed.order);
    if (!order) throw new Refused(403, "bad_token", "This is not one of your orders.");
    // An attempt that may have gone through is not quoted again: the shop would refuse it as done.
    if (earlier) return apply(visit, order, earlier.terms, key);
    const terms = await askTerms(visit, order, agreed.change, agreed.locale);
    if (isRefusal(terms)) return terms;
    if (JSON.stringify(terms.quote) !== JSON.stringify(agreed.quote)) return cardOf(visit, terms, "changed");
    return token.isExpired ? cardOf(visit, terms, "expired") : apply(visit, order, terms, key);
  });
  return outcome ?? cardOf(visit, agreed, "unknown");
}

async function apply(visit: Visit, order: Order, terms: Terms, key: string): Promise<Outcome> {
  const { change } = terms;
  const result = await attempt<Result>(
    visit,
    key,
    terms,
    async (context) => {
      const given = await changesOf(visit).apply(order, change, context);
      return isRefusal(given) ? showRefusal(given.refused) : showReceipt(given);
    },
    (given) => !isRefusal(given),
  );
  const outcome = !result ? "unknown" : isRefusal(result) ? "refused" : "applied";
  visit.report({ type: "write", order: terms.order, change, key, outcome });
  if (!result) return cardOf(visit, terms, "unknown");
  if (isRefusal(result)) return result;
  await visit.store
    .push(
      `writes:${visit.visitor}`,
      JSON.stringify({ order: terms.order, change, reference: result.reference }),
      KEEP_WRITES_MS,
    )
    .catch((cause) => visit.report({ type: "failure", cause }));
  return { receipt: result, isRepeat: false };
}
