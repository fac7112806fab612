// The process that `server.mjs` measures: one handler, and nothing else.
import { serve } from "@hono/node-server";
import { createClient } from "redis";
import { createHandler, redisStore } from "threadkeep/server";

const [baseUrl, redisUrl] = process.argv.slice(2);

const handler = createHandler({
  shop: { products: () => [], order: () => null },
  model: { baseUrl, apiKey: "sk-for-the-benchmark", main: "big" },
  store: redisUrl ? redisStore(await createClient({ url: redisUrl }).connect()) : "memory",
  secret: crypto.randomUUID(),
  dailyTokens: 1e9,
  clientAddress: ({ headers }) => headers.get("x-address"),
});

serve({ fetch: handler, hostname: "127.0.0.1", port: 0 }, ({ port }) => process.send({ port }));
process.on("message", () => process.send({ rss: process.memoryUsage.rss() }));
process.on("disconnect", () => process.exit());
