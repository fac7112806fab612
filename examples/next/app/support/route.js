// The handler as a Next.js route. Set LLM_BASE_URL, LLM_API_KEY, LLM_MODEL, REDIS_URL and SUPPORT_SECRET.
import { after } from "next/server";
import { createClient } from "redis";
import { createHandler, redisStore } from "threadkeep/server";

const { LLM_BASE_URL, LLM_API_KEY, LLM_MODEL, REDIS_URL, SUPPORT_SECRET } = process.env;

async function start() {
  const redis = await createClient({ url: REDIS_URL }).on("error", console.error).connect();
  return createHandler({
    shop: { articles: () => [{ title: "Returns", text: "Return anything within 30 days." }] },
    model: { baseUrl: LLM_BASE_URL, apiKey: LLM_API_KEY, main: LLM_MODEL },
    store: redisStore(redis),
    secret: SUPPORT_SECRET,
    dailyTokens: 2_000_000,
    // A visitor can forge this header, so run behind a proxy that appends the real address.
    clientAddress: ({ headers }) => headers.get("x-forwarded-for")?.split(",").at(-1).trim(),
    // A reply goes on after its page has gone, for the next page to rejoin.
    waitUntil: (work) => after(work),
  });
}

// `next build` imports this file, so nothing connects until a request comes.
let handler;

export async function POST(request) {
  handler ??= start();
  return (await handler)(request);
}
