import { Hono } from "hono";
import { createHandler } from "threadkeep/server";
import { smallShop } from "./handler.mjs";
import { startProvider, streamOf } from "./provider.mjs";
import { startSite } from "./site.mjs";

/** The policy that docs/widget.md gives. */
export const POLICY =
  "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; connect-src 'self'; img-src 'self'; require-trusted-types-for 'script'; trusted-types 'none'";

const pageOf = (lang) => `<!doctype html><html lang="${lang}"><meta charset="utf-8"><title>Shop</title>
<meta name="viewport" content="width=device-width"><script type="module" src="/dist/widget.js"></script>
<main><h1>Shop</h1><a href="/shop?next">Next</a><div id="elsewhere"></div></main>
<threadkeep-chat endpoint="/support"></threadkeep-chat>`;

/**
 * A page with the widget under a strict policy, at `url`, with its handler. The test sets `answer`,
 * which is asked for everything but the intent and summaries. The default repeats the shopper.
 */
export async function startStorefront(options = {}) {
  const front = {
    intent: "general_inquiry",
    answer: ({ messages }) => streamOf(`Re: ${messages.at(-1).content}`),
    events: [],
  };
  const provider = await startProvider((body, ...rest) =>
    body.tools ? front.answer(body, ...rest) : streamOf(front.intent),
  );
  const shop = smallShop();
  const handler = createHandler({
    shop,
    model: { baseUrl: provider.baseUrl, apiKey: "sk-never-in-a-page", main: "scripted" },
    store: "memory",
    secret: "a secret that is long enough to sign with",
    dailyTokens: 1e9,
    limits: { visitorTokens: 1e9, addressTokens: 1e9, addressRequests: 1e6 },
    clientAddress: () => "127.0.0.1",
    identify: ({ headers }) => ({ id: headers.get("authorization")?.slice("Bearer ".length) ?? "ana" }),
    onEvent: (event) => front.events.push(event),
    ...options,
  });
  const app = new Hono()
    .use("/dist/*", async (context, next) => {
      await next();
      context.header("cache-control", "max-age=3600");
    })
    .all("/support", ({ req }) => handler(req.raw))
    .get("/shop", (context) =>
      context.html(pageOf(context.req.query("lang") ?? "en"), 200, { "content-security-policy": POLICY }),
    );
  const site = await startSite(app);
  const stop = () => [site.stop(), provider.stop()];
  return Object.assign(front, { origin: site.url, url: `${site.url}/shop`, shop, requests: provider.requests, stop });
}
