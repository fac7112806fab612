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

interface Request {
  order: string;
  change: Change;
  /** It takes all that the order has left. */
  isWhole: boolean;
}

interface Terms extends Request {
  quote: Quote;
  /** The shop words its terms in this. */
  locale: string;
}

type Result = ReturnType<typeof showReceipt> | Refusal;

/** Why a card is shown again. */
type Cause = "changed" | "expired" | "unknown";

export type Outcome = { card: object } | { receipt: Result; repeats?: object[] } | Refusal;

const anything = v.optional(v.unknown());
const QuoteShape: v.GenericSchema<unknown> = v.strictObject({ refund: anything, terms: anything, refused: anything });

const isRefusal = (given: unknown): given is Refusal => Boolean(Object(given).refused) || Object(given).refused === "";

const changesOf = ({ options }: Visit) => options.shop.changes as NonNullable<Shop["changes"]>;

/** The reason is left out: the same items, asked for in other words, are the same change. */
function keyOf({ visitor }: Visit, { order, change, isWhole }: Request): Promise<string> {
  const lines = change.items.map(({ id, name, quantity }) => JSON.stringify([id ?? name, quantity]));
  return digest(visitor, order, change.kind, isWhole, lines.sort());
}

async function cardOf(visit: Visit, terms: Terms, cause?: Cause): Promise<Outcome> {
  const { order, change, quote } = terms;
  const token = await issue(visit, "quote", terms, QUOTE_MS);
  const shown = { kind: change.kind, order, items: showItems(change.items), ...showQuote(quote, visit.locale) };
  return { card: { ...shown, cause, token } };
}

async function askTerms(visit: Visit, order: Order, request: Request, locale: string): Promise<Terms | Refusal> {
  const given = await askShop({ ...visit, locale }, (context) =>
    changesOf(visit).quote(order, request.change, context),
  );
  if (isRefusal(given)) return showRefusal(given.refused);
  // A refusal in another shape must not pass for consent.
  if (given instanceof Error || !v.safeParse(QuoteShape, given).success)
    throw new TypeError("changes.quote must give { refund, terms } or { refused }, and nothing else.");
  const refund = given.refund ? { amount: given.refund.amount, currency: given.refund.currency } : undefined;
  return { ...request, quote: { refund, terms: showQuote(given, locale).terms }, locale };
}

/** Changes nothing. `asksForAll` means that the shopper named no items. */
export async function quote(visit: Visit, order: Order, change: Change, asksForAll: boolean): Promise<Outcome> {
  const count = (items: Change["items"]) => items.reduce((sum, { quantity }) => sum + Number(quantity), 0);
  const request = { order: `${order.number}`, change, isWhole: count(change.items) === count(order.items) };
  const earlierAs = async (isWhole: boolean) =>
    recall<Terms, Result>(visit, await keyOf(visit, { ...request, isWhole }));
  // Once one of two mugs is cancelled, "one mug" is that change again, and "the whole order" is another.
  const asPart = await earlierAs(false);
  const earlier = (request.isWhole && (await earlierAs(true))) || (asksForAll && asPart?.result ? undefined : asPart);
  if (earlier?.result) return { receipt: earlier.result, repeats: showItems(change.items) };
  if (earlier) return cardOf(visit, earlier.terms, "unknown");
  const terms = await askTerms(visit, order, request, visit.locale);
  return isRefusal(terms) ? terms : cardOf(visit, terms);
}

export async function confirm(visit: Visit, sent: unknown): Promise<Outcome> {
  const token = await redeem<Terms>(visit, "quote", v.parse(v.object({ token: v.string() }), sent).token);
  if (!token || !visit.options.shop.changes) throw new Refused(403, "bad_token", "This is not one of your quotes.");
  const agreed = token.claims;
  const [key, orderKey] = [await keyOf(visit, agreed), await digest("order", agreed.order)];
  const lastQuoted = `last-write:${orderKey}`;

  const outcome = await locked(visit, orderKey, async (): Promise<Outcome | undefined> => {
    const earlier = await recall<Terms, Result>(visit, key);
    if (earlier?.result) return { receipt: earlier.result };
    const order = await ownOrder(visit, agreed.order);
    if (!order && earlier) return undefined;
    if (!order) throw new Refused(403, "bad_token", "This is not one of your orders.");
    // The shop refuses to quote what it has done, so an attempt that may have gone through is repeated
    // on its own quote. That holds only while the quote is fresh, and no other change has come between.
    if (earlier && (await visit.store.get(lastQuoted)) === key) return apply(visit, order, earlier.terms, key);
    const terms = await askTerms(visit, order, agreed, agreed.locale);
    const isAsAgreed = !isRefusal(terms) && JSON.stringify(terms.quote) === JSON.stringify(agreed.quote);
    if (earlier && !isAsAgreed) return undefined;
    if (isRefusal(terms)) return terms;
    if (!isAsAgreed) return cardOf(visit, terms, "changed");
    if (token.isExpired) return cardOf(visit, terms, earlier ? "unknown" : "expired");
    await visit.store.set(lastQuoted, key, QUOTE_MS);
    return apply(visit, order, terms, key);
  });
  return outcome ?? cardOf(visit, agreed, "unknown");
}

/** `undefined` if the outcome is unknown. */
async function apply(visit: Visit, order: Order, terms: Terms, key: string): Promise<Outcome | undefined> {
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
  if (!result || isRefusal(result)) return result;
  const write = JSON.stringify({ order: terms.order, change, reference: result.reference });
  await visit.store.push(`writes:${visit.visitor}`, write, KEEP_WRITES_MS).catch(visit.fail);
  return { receipt: result };
}
