// The demo's one route for the widget.
import { randomUUID } from "node:crypto";
import type { HttpBindings } from "@hono/node-server";
import { parse } from "hono/utils/cookie";
import { createHandler, type ModelOptions, type SyncSaver } from "../server/index.js";
import { CUSTOMERS } from "./orders.js";
import { shop } from "./shop.js";

const { DATABASE_URL, LLM_BASE_URL, LLM_API_KEY, LLM_MODEL, LLM_PROTOCOL } = process.env;

export const realModel = LLM_BASE_URL ? LLM_MODEL || "default" : undefined;
export const demoKey = randomUUID();

/** The demo has no passwords. A browser with no cookie is the first customer. */
export function customerOf(request: Request) {
  const { customer = CUSTOMERS[0]?.id } = parse(request.headers.get("cookie") ?? "");
  return CUSTOMERS.find(({ id }) => id === customer);
}

const SAVERS: [scheme: RegExp, entry: string, name: string][] = [
  [/^sqlite:/, "sqlite", "SqliteSaver"],
  [/^postgres(ql)?:/, "postgres", "PostgresSaver"],
  [/^rediss?:/, "redis", "RedisSaver"],
];

export async function openSaver(): Promise<SyncSaver | undefined> {
  if (!DATABASE_URL) return undefined;
  const [, entry, name = ""] = SAVERS.find(([scheme]) => scheme.test(DATABASE_URL)) ?? [];
  if (!entry) throw new Error("DATABASE_URL must start with sqlite:, postgres:// or redis://");
  const saver = (await import(`threadkeep/${entry}`))[name].fromConnString(DATABASE_URL, { name: "fernway-chat" });
  await saver.setup();
  return saver;
}

export function supportHandler(origin: string, saver: SyncSaver | undefined) {
  const model: ModelOptions =
    LLM_BASE_URL && realModel
      ? {
          baseUrl: LLM_BASE_URL,
          apiKey: LLM_API_KEY,
          main: realModel,
          protocol: (LLM_PROTOCOL || undefined) as ModelOptions["protocol"],
        }
      : { baseUrl: `${origin}/demo/model/v1`, apiKey: demoKey, main: "demo" };
  // Everyone who tries the demo is one customer at one address, so those limits are as wide as the shop's.
  const dailyTokens = realModel ? 2_000_000 : 1e12;
  return createHandler({
    shop,
    model,
    saver,
    store: "memory",
    secret: randomUUID(),
    dailyTokens,
    limits: { visitorTokens: dailyTokens, addressTokens: dailyTokens, addressRequests: 60_000 },
    clientAddress: (_, { incoming }: HttpBindings) => incoming.socket.remoteAddress ?? "127.0.0.1",
    identify: customerOf,
    instructions: "The shop is Fernway, which sells outdoor goods. Be warm and plain.",
  });
}
