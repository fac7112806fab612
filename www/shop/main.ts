// The demo shop's server. It is built into `build/`, beside the package's `dist/`.
import { fileURLToPath } from "node:url";
import { type HttpBindings, serve } from "@hono/node-server";
import { serveStatic } from "@hono/node-server/serve-static";
import { type Context, Hono } from "hono";
import { getCookie, setCookie } from "hono/cookie";
import { LISTINGS } from "./catalogue.js";
import { HELP } from "./help.js";
import { demoModel } from "./model.js";
import { type Content, help, home, inspector, missing, orders, page, product, SCRIPT, type Viewer } from "./pages.js";
import { picture } from "./pictures.js";
import css from "./shop.css";
import { ledger } from "./shop.js";
import { customerOf, demoKey, openSaver, realModel, supportHandler } from "./support.js";
import { languageOf } from "./words.js";

function giveUp({ message }: Error, advice: string): never {
  console.error(`The demo shop could not start: ${message} ${advice}`);
  process.exit(1);
}

function render(context: Context, content: (viewer: Viewer) => Content | undefined) {
  const chosen = context.req.query("lang");
  const language = languageOf(chosen ?? getCookie(context, "lang") ?? "en");
  if (chosen) setCookie(context, "lang", language);
  const viewer = { customer: customerOf(context.req.raw), language, model: realModel };
  const found = content(viewer);
  return context.html(page(found ?? missing(), viewer), found ? 200 : 404);
}

const stats = { modelCalls: 0 };
const saver = await openSaver().catch((error) => giveUp(error, "Check DATABASE_URL."));
let support: ReturnType<typeof supportHandler>;

const app = new Hono<{ Bindings: HttpBindings }>()
  .all("/support", ({ req, env }) => support(req.raw, env))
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
  .get("/shop.js", (context) => context.body(SCRIPT, 200, { "content-type": "text/javascript" }))
  .get("/pictures/:slug", (context) =>
    context.body(`${picture(context.req.param("slug"))}`, 200, { "content-type": "image/svg+xml" }),
  )
  .post("/account", async (context) => {
    setCookie(context, "customer", `${(await context.req.parseBody()).customer}`, { httpOnly: true, sameSite: "Lax" });
    return context.redirect("/", 303);
  })
  .get("/", (context) => render(context, home))
  .get("/orders", (context) => render(context, orders))
  .get("/inspector", (context) => render(context, inspector))
  .get("/products/:slug", (context) =>
    render(context, () => LISTINGS.filter(({ slug }) => slug === context.req.param("slug")).map(product)[0]),
  )
  .get("/help/:slug", (context) =>
    render(
      context,
      (viewer) => HELP.filter(({ slug }) => slug === context.req.param("slug")).map((each) => help(each, viewer))[0],
    ),
  )
  .notFound((context) => render(context, () => undefined));

const server = serve(
  { fetch: app.fetch, hostname: "127.0.0.1", port: Number(process.env.PORT || 8080) },
  ({ port }) => {
    const origin = `http://127.0.0.1:${port}`;
    support = supportHandler(origin, saver);
    console.log(`The demo shop is at ${origin}`);
  },
);
server.on("error", (error) => giveUp(error, "Choose another PORT."));
