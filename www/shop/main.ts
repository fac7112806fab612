// The demo shop's server. It is built into `build/`, beside the package's `dist/`.
import { randomUUID } from "node:crypto";
import type { AddressInfo } from "node:net";
import { fileURLToPath } from "node:url";
import { serve } from "@hono/node-server";
import { serveStatic } from "@hono/node-server/serve-static";
import { Hono } from "hono";
import { createHandler, type ModelOptions } from "../server/index.js";
import { CUSTOMER, LISTINGS, shop } from "./catalogue.js";
import { demoModel } from "./model.js";
import { home, missing, orders, page, product } from "./pages.js";
import css from "./shop.css";

const { PORT, LLM_BASE_URL, LLM_API_KEY, LLM_MODEL, LLM_PROTOCOL } = process.env;
const realModel = LLM_BASE_URL ? LLM_MODEL || "default" : undefined;
const demoKey = randomUUID();
const stats = { modelCalls: 0 };
/** Every write that reached the shop. The assistant only reads, so it stays empty. */
const ledger: { action: string; order: string }[] = [];

function supportHandler(origin: string) {
  const model: ModelOptions =
    LLM_BASE_URL && realModel
      ? {
          baseUrl: LLM_BASE_URL,
          apiKey: LLM_API_KEY,
          main: realModel,
          protocol: (LLM_PROTOCOL || undefined) as ModelOptions["protocol"],
        }
      : { baseUrl: `${origin}/demo/model/v1`, apiKey: demoKey, main: "demo" };
  return createHandler({
    shop,
    model,
    dailyTokens: realModel ? 2_000_000 : Number.POSITIVE_INFINITY,
    identify: () => CUSTOMER,
    instructions:
      "The shop is Fernway, which sells outdoor goods. Shipping is free above $75. Unused goods can be returned within 30 days.",
  });
}

let support: ReturnType<typeof createHandler>;

const app = new Hono()
  .all("/support", ({ req }) => support(req.raw))
  .route("/demo/model/v1", demoModel(demoKey, stats))
  .get("/demo/stats", (context) => context.json(stats))
  .get("/demo/ledger", (context) => context.json(ledger))
  .get(
    "/threadkeep/*",
    serveStatic({
      root: fileURLToPath(new URL("../dist", import.meta.url)),
      rewriteRequestPath: (path) => path.slice("/threadkeep".length),
    }),
  )
  .get("/shop.css", (context) => context.body(css, 200, { "content-type": "text/css" }))
  .get("/", (context) => context.html(page("Outdoor goods", home(), realModel)))
  .get("/orders", (context) => context.html(page("Your orders", orders(), realModel)))
  .get("/products/:slug", (context) => {
    const listing = LISTINGS.find(({ slug }) => slug === context.req.param("slug"));
    return listing ? context.html(page(listing.name, product(listing), realModel)) : context.notFound();
  })
  .notFound((context) => context.html(page("Not found", missing(), realModel), 404));

const server = serve(
  { fetch: app.fetch, hostname: "127.0.0.1", port: Number(PORT || 8080) },
  ({ port }: AddressInfo) => {
    const origin = `http://127.0.0.1:${port}`;
    support = supportHandler(origin);
    console.log(`The demo shop is at ${origin}`);
  },
);
server.on("error", ({ message }) => {
  console.error(`The demo shop could not start: ${message}. Choose another PORT.`);
  process.exit(1);
});
