// Who is asking, and what every action needs in order to answer them.
import ipaddr from "ipaddr.js";
import * as v from "valibot";
import type { Happening } from "./events.js";
import type { HandlerOptions, Limits } from "./options.js";
import type { Context, Customer } from "./shop.js";
import type { HandlerStore } from "./store.js";
import { within } from "./time.js";

export interface Visit {
  options: HandlerOptions;
  limits: Limits;
  store: HandlerStore;
  customer: Customer | null;
  /** A customer's is the same everywhere. A guest's is as good as the random id that their browser made. */
  visitor: string;
  /** A hash of the address. */
  address: string;
  locale: string;
  conversation: string;
  report(happening: Happening): void;
  /** Reports a failure, whose cause the page is not told. */
  fail(cause: unknown): undefined;
  waitUntil(work: Promise<unknown>): void;
}

export const Id = v.pipe(v.string(), v.regex(/^[\w-]{8,128}$/, "must be an id"));

export async function digest(...parts: unknown[]): Promise<string> {
  const bytes = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(JSON.stringify(parts)));
  return Array.from(new Uint8Array(bytes, 0, 16), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** It does not depend on the secret, so a new secret loses nobody's conversations. */
export const visitorOf = ({ id }: Customer) => digest("threadkeep visitor", id);

export function checkedCustomer(given: Customer | null | undefined): Customer | null {
  if (given === null || given === undefined) return null;
  if (typeof given.id === "string" && given.id) return given;
  throw new TypeError("identify must give { id: string }, or null for a guest.");
}

/** One subscriber holds a whole IPv6 /64. */
export function networkOf(given: unknown): string {
  // In a list of forwarded addresses only the last, which the nearest proxy added, is not the client's word.
  const last = String(given).split(",").at(-1)?.trim() ?? "";
  const bare = last.match(/^\[(.+)\](?::\d+)?$|^([\d.]+):\d+$/)?.findLast(Boolean) ?? last;
  if (!ipaddr.isValid(bare)) throw new TypeError(`clientAddress must give an IP address, not "${last}".`);
  const address = ipaddr.process(bare);
  return address.toByteArray().slice(0, 8).join(".");
}

export function supportedLocale(tag: string): string {
  try {
    return Intl.getCanonicalLocales(tag.replace("_", "-"))[0] ?? "en";
  } catch {
    return "en";
  }
}

export const contextOf = ({ customer, locale, conversation }: Visit, signal: AbortSignal): Context => ({
  customer,
  locale,
  conversation,
  signal,
});

/** Calls a function of the shop's, for a bounded time. */
export const askShop = <T>(visit: Visit, ask: (context: Context) => T | Promise<T>): Promise<T> =>
  within(visit.limits.shopTimeoutMs, ({ signal }) => ask(contextOf(visit, signal)));
