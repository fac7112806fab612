import * as v from "valibot";
import type { HandlerEvent } from "./events.js";
import type { Customer, Shop, ShopTool } from "./shop.js";
import type { HandlerStore } from "./store.js";
import type { SyncSaver } from "./synced.js";

export interface ModelOptions {
  protocol?: "openai" | "anthropic";
  /** With its `/v1`. */
  baseUrl: string;
  apiKey?: string;
  /** The model that answers. */
  main: string;
  /** The model that classifies and summarises. By default, the main one. */
  small?: string;
}

export interface Limits {
  /** Tokens a day for one visitor. By default a quarter of `dailyTokens`, up to 300,000. */
  visitorTokens: number;
  /** Tokens a day for one address. By default half of `dailyTokens`, up to 1,500,000. */
  addressTokens: number;
  /** The most that a model may write in one call, its reasoning included. By default 1,000. */
  replyTokens: number;
  /** Requests a minute from one address. By default 600. */
  addressRequests: number;
  /** How long a function of the shop may take. By default 15,000. */
  shopTimeoutMs: number;
  /** How much one customer may sync. By default 20 MB. */
  syncedBytes: number;
}

type Given<T> = T | Promise<T>;

/** `extra` is whatever the host passes to the handler after the request. */
export interface HandlerOptions {
  shop: Shop;
  model: ModelOptions;
  /** `"memory"` suits one long-lived process. Anything else needs `redisStore(client)`, or a store of your own. */
  store: "memory" | HandlerStore;
  /** At least 32 random characters. It signs confirmations and guests' access. */
  secret: string | undefined;
  /** The most that the shop spends in a day (UTC). */
  dailyTokens: number;
  /** The shopper's IP address, from the socket or from a header that your own proxy sets. */
  clientAddress(request: Request, ...extra: unknown[]): Given<string | null | undefined>;
  /** Who is signed in, or `null` for a guest. Without it, everyone is a guest. */
  identify?(request: Request, ...extra: unknown[]): Given<Customer | null | undefined>;
  /** The shop's name, tone and policies, for the model. */
  instructions?: string;
  /** Other origins whose pages may use this handler. */
  origins?: string[];
  tools?: Record<string, ShopTool>;
  /** With a saver, a signed-in customer's conversations follow them to other devices. */
  saver?: SyncSaver;
  /** Keeps a serverless host running until a reply or a write has ended, though its page has gone. */
  waitUntil?(work: Promise<unknown>, ...extra: unknown[]): void;
  /** While this says no, no model is called. Hand-off still works. */
  enabled?(visitor: { customer: Customer | null }): Given<boolean>;
  limits?: Partial<Limits>;
  /** By default, failures go to `console.error`. */
  onEvent?(event: HandlerEvent): unknown;
}

const text = v.pipe(v.string(), v.nonEmpty());
const positive = v.pipe(v.number(), v.minValue(1));
const callback = v.optional(v.function());
const origin = v.pipe(
  v.string(),
  v.check(
    (given) => URL.canParse(given) && new URL(given).origin === given,
    "must be an origin, such as https://shop.example",
  ),
);
const withMethods = (...names: string[]) => v.object(Object.fromEntries(names.map((name) => [name, v.function()])));

const SHOP_PARTS = ["products", "articles", "order", "recentOrders", "changes", "handoff"];

/** A shop may have helpers and data of its own, so only what looks like a slip is refused. */
function isNearMiss(name: string): boolean {
  const stem = (word: string) => word.toLowerCase().replace(/_|s$/g, "");
  return !SHOP_PARTS.includes(name) && SHOP_PARTS.some((part) => stem(part) === stem(name));
}

const Options = v.strictObject({
  shop: v.pipe(
    v.object({
      products: callback,
      articles: callback,
      order: callback,
      recentOrders: callback,
      changes: v.optional(withMethods("quote", "apply")),
      handoff: callback,
    }),
    v.check(({ changes, order }) => !changes || Boolean(order), "`changes` needs `order`"),
  ),
  model: v.strictObject({
    protocol: v.optional(v.picklist(["openai", "anthropic"])),
    baseUrl: v.pipe(
      v.string(),
      v.check((given) => /^https?:/.test(given) && URL.canParse(given), "must be an http(s) URL, with its /v1"),
    ),
    // The usual messages would quote the key and the secret.
    apiKey: v.optional(
      v.pipe(v.string("must be text"), v.regex(/^\s*[ -~]*\s*$/, "has a character that a header cannot hold")),
    ),
    main: text,
    small: v.optional(text),
  }),
  store: v.union(
    [v.literal("memory"), withMethods("get", "set", "add", "delete", "increment", "push", "range")],
    'must be "memory", redisStore(client) or a HandlerStore',
  ),
  secret: v.pipe(v.string("must be text"), v.minLength(32, "must have at least 32 characters")),
  dailyTokens: positive,
  clientAddress: v.function(),
  identify: callback,
  instructions: v.optional(v.string()),
  origins: v.optional(v.array(origin)),
  tools: v.optional(
    v.record(
      v.pipe(v.string(), v.regex(/^[\w-]{1,64}$/, "must be named with letters, digits, _ and -")),
      v.object({
        description: text,
        arguments: v.optional(v.record(v.string(), v.string())),
        fields: v.array(text),
        run: v.function(),
      }),
    ),
  ),
  saver: v.optional(
    v.custom((given) => typeof (given as SyncSaver)?.backend?.write === "function", "must be a database's saver"),
  ),
  waitUntil: callback,
  enabled: callback,
  limits: v.optional(
    v.partial(
      v.strictObject({
        visitorTokens: positive,
        addressTokens: positive,
        replyTokens: v.pipe(positive, v.integer()),
        addressRequests: positive,
        shopTimeoutMs: v.pipe(positive, v.integer(), v.maxValue(25_000)),
        syncedBytes: positive,
      }),
    ),
  ),
  onEvent: callback,
});

function describe({ type, expected, received, message }: v.BaseIssue<unknown>): string {
  if (!type.endsWith("object")) return message;
  return expected === "never" ? "is not known" : received === "undefined" ? "is required" : "must be an object";
}

/** @internal */
export const describeIssues = (issues: v.BaseIssue<unknown>[]): string =>
  issues
    .slice(0, 8)
    .map((issue) => `${v.getDotPath(issue) ?? "value"}: ${describe(issue)}`.slice(0, 200))
    .join("; ");

/** @internal Throws unless the options are sound. */
export function checkedLimits(options: HandlerOptions): Limits {
  const { issues } = v.safeParse(Options, options);
  if (issues) throw new TypeError(`createHandler: ${describeIssues(issues)}`);
  const misspelt = Object.keys(options.shop).find(
    (name) => isNearMiss(name) && typeof Reflect.get(options.shop, name) === "function",
  );
  if (misspelt) throw new TypeError(`createHandler: shop.${misspelt}: is not one of ${SHOP_PARTS.join(", ")}`);
  const { dailyTokens, limits = {} } = options;
  return {
    visitorTokens: limits.visitorTokens ?? Math.min(dailyTokens / 4, 300_000),
    addressTokens: limits.addressTokens ?? Math.min(dailyTokens / 2, 1_500_000),
    replyTokens: limits.replyTokens ?? 1000,
    addressRequests: limits.addressRequests ?? 600,
    shopTimeoutMs: limits.shopTimeoutMs ?? 15_000,
    syncedBytes: limits.syncedBytes ?? 20_000_000,
  };
}
