// Every way to an order passes through here, so that ownership is always checked.
import * as v from "valibot";
import { Limiter } from "./limiter.js";
import type { Order } from "./shop.js";
import { MAX_RESULTS, showStatus } from "./shown.js";
import { HOUR_MS, MINUTE_MS } from "./time.js";
import { issue, redeem } from "./tokens.js";
import { askShop, digest, type Visit } from "./visit.js";

const GUEST_ACCESS_MS = 30 * MINUTE_MS;
const ATTEMPTS_AN_ORDER = 5;
const ATTEMPTS_AN_ADDRESS = 20;

// Models often give a number where text was asked for.
export const Typed = v.pipe(
  v.union([v.string(), v.number()]),
  v.transform((given) => String(given).normalize("NFKC").trim()),
  v.maxLength(400),
);

/** Tokens that `lookUp` gave. */
export const Passes = v.optional(v.pipe(v.array(v.string()), v.maxLength(10)), []);

const find = (visit: Visit, number: string) => askShop(visit, (context) => visit.options.shop.order?.(number, context));

function isOwn({ customer }: Visit, order: Order | null | undefined): order is Order {
  if (!order) return false;
  const lacks = (["number", "owner", "status", "items"] as const).find((field) => order[field] === undefined);
  if (lacks) throw new TypeError(`An order's \`${lacks}\` is missing.`);
  if (order.owner === null || `${order.owner}` !== customer?.id) return false;
  if (order.items.every(({ name, quantity }) => name && Number(quantity) >= 0)) return true;
  throw new TypeError("Each of an order's `items` needs a `name` and a `quantity`.");
}

/** Another's order and a missing one look the same. */
export async function ownOrder(visit: Visit, number: string): Promise<Order | undefined> {
  const order = visit.customer ? await find(visit, number) : undefined;
  return isOwn(visit, order) ? order : undefined;
}

export async function ownOrders(visit: Visit): Promise<Order[]> {
  const { customer, options } = visit;
  const orders = customer && (await askShop(visit, (context) => options.shop.recentOrders?.(customer, context)));
  return (orders ?? []).filter((order) => isOwn(visit, order)).slice(0, MAX_RESULTS);
}

/** The orders that a guest has lately proved to be theirs. With `number`, only the one that it names. */
export async function provenOrders(visit: Visit, passes: string[], number?: string): Promise<Order[]> {
  const redeemed = await Promise.all(passes.map((pass) => redeem<{ order: string }>(visit, "order", pass)));
  const proven = new Set(redeemed.flatMap((pass) => (pass && !pass.isExpired ? pass.claims.order : [])));
  const wanted = number !== undefined && proven.size > 0 ? [number] : [...proven];
  const orders = await Promise.all(wanted.map((each) => find(visit, each)));
  return orders.filter((order): order is Order => Boolean(order && proven.has(`${order.number}`)));
}

const Lookup = v.object({ number: v.pipe(Typed, v.nonEmpty()), email: v.pipe(Typed, v.nonEmpty()) });

/** A guest's form: an order's number and its e-mail address. No model sees either. */
export async function lookUp(visit: Visit, sent: unknown) {
  const { number, email } = v.parse(Lookup, sent);
  const attempts = (name: string, count: number) => new Limiter(visit.store, name, count, HOUR_MS);
  await attempts("lookup-address", ATTEMPTS_AN_ADDRESS).admit(visit.address);
  await attempts("lookup-typed", ATTEMPTS_AN_ORDER).admit(await digest(number.toLowerCase()));
  const order = await find(visit, number);
  // A number has many spellings. Past this limit the order looks missing, so the limit does not reveal it.
  const mayTry = order && (await attempts("lookup-order", ATTEMPTS_AN_ORDER).allows(await digest(`${order.number}`)));
  if (!mayTry || v.parse(Typed, order.email ?? "").toLowerCase() !== email.toLowerCase()) return { order: null };
  const pass = await issue(visit, "order", { order: `${order.number}` }, GUEST_ACCESS_MS);
  return { order: showStatus(order, visit.locale), pass };
}
