import * as v from "valibot";
import type { Customer, Shop } from "./shop.js";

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

/** A failure, with the cause that the page is not told. */
export interface HandlerEvent {
  type: "model_failed" | "request_failed";
  cause: unknown;
}

export interface HandlerOptions {
  shop: Shop;
  model: ModelOptions;
  /** The most that this process may spend in a day (UTC). Each call counts at its upper bound. */
  dailyTokens: number;
  /** Who is signed in, or `null` for a guest. Without it, everyone is a guest. */
  identify?(request: Request): Customer | null | undefined | Promise<Customer | null | undefined>;
  /** The shop's name, tone and policies, for the model. */
  instructions?: string;
  /** Other origins whose pages may use this handler. */
  origins?: string[];
  /** By default, failures go to `console.error`. */
  onEvent?(event: HandlerEvent): void;
}

const text = v.pipe(v.string(), v.nonEmpty());
const origin = v.pipe(
  v.string(),
  v.check(
    (given) => URL.canParse(given) && new URL(given).origin === given,
    "must be an origin, such as https://shop.example",
  ),
);

const Options = v.strictObject({
  shop: v.object({
    products: v.optional(v.function()),
    order: v.optional(v.function()),
    recentOrders: v.optional(v.function()),
  }),
  model: v.strictObject({
    protocol: v.optional(v.picklist(["openai", "anthropic"])),
    baseUrl: v.pipe(v.string(), v.url("must be a URL, with its /v1")),
    // The usual message would quote the key.
    apiKey: v.optional(
      v.pipe(v.string("must be text"), v.regex(/^\s*[ -~]*\s*$/, "has a character that a header cannot hold")),
    ),
    main: text,
    small: v.optional(text),
  }),
  dailyTokens: v.pipe(v.number(), v.minValue(1)),
  identify: v.optional(v.function()),
  instructions: v.optional(v.string()),
  origins: v.optional(v.array(origin)),
  onEvent: v.optional(v.function()),
});

/** @internal */
export const describeIssues = (issues: v.BaseIssue<unknown>[]): string =>
  issues.map((issue) => `${v.getDotPath(issue) ?? "value"}: ${issue.message}`).join("; ");

export function checkOptions(options: HandlerOptions): void {
  const { issues } = v.safeParse(Options, options);
  if (issues) throw new TypeError(`createHandler: ${describeIssues(issues)}`);
}
