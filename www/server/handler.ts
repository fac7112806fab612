import { Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { cors } from "hono/cors";
import * as v from "valibot";
import { checkOptions, describeIssues, type HandlerEvent, type HandlerOptions } from "./options.js";
import { Relay, sha256 } from "./relay.js";
import type { Customer } from "./shop.js";
import { modelCall } from "./steps.js";
import { runTool } from "./tools.js";

const MAX_BODY_BYTES = 256 * 1024;

const Sent = v.looseObject({ visitor: v.string() });
const ToolCall = v.object({ name: v.string(), args: v.unknown() });

const refusal = (status: number, code: string, message: string) =>
  Response.json({ error: { code, message } }, { status });

/** Behind a proxy that ends TLS, the page is on https while the request's URL is not. */
function isOwnOrigin(origin: string | undefined, url: string): boolean {
  const { origin: own, host } = new URL(url);
  return origin === own || origin === `https://${host}`;
}

/** The widget's one route. Mount it wherever the widget's `endpoint` points. */
export function createHandler(options: HandlerOptions): (request: Request) => Promise<Response> {
  checkOptions(options);
  const {
    shop,
    origins = [],
    identify,
    onEvent = ({ type, cause }) => console.error(`threadkeep: ${type}:`, cause),
  } = options;
  const report = (event: HandlerEvent) => void Promise.resolve(event).then(onEvent).catch(console.error);
  const relay = new Relay(options, report);

  // The action is in the query, so the handler does not need to know its own path.
  const app = new Hono<{ Variables: { customer: Customer | null; visitor: string; sent: unknown } }>({
    getPath: (request) => `/${new URL(request.url).searchParams.get("action") ?? ""}`,
  });
  app.use(async (context, next) => {
    await next();
    context.header("cache-control", "private, no-store, no-transform");
  });
  app.use(async ({ req }, next) => {
    const origin = req.header("origin");
    if (isOwnOrigin(origin, req.url) || origins.includes(origin as string)) return next();
    return refusal(
      403,
      "wrong_origin",
      "This endpoint answers the shop's own pages. List any other origin in `origins`.",
    );
  });
  app.use(cors({ origin: origins, credentials: true, allowMethods: ["POST"], exposeHeaders: ["retry-after"] }));
  app.use(
    bodyLimit({
      maxSize: MAX_BODY_BYTES,
      onError: () => refusal(413, "request_too_large", "The request is too large."),
    }),
  );
  app.post("*", async (context, next) => {
    const customer = (await identify?.(context.req.raw)) ?? null;
    if (customer && (typeof customer.id !== "string" || !customer.id))
      throw new TypeError("identify must give { id: string }, or null for a guest.");
    const visitor = customer ? await sha256(`threadkeep visitor ${customer.id}`) : "guest";
    if (context.req.path === "/session") return context.json({ visitor, protocol: options.model.protocol ?? "openai" });

    const sent = v.parse(Sent, await context.req.json().catch(() => undefined));
    if (sent.visitor !== visitor) return refusal(401, "visitor_changed", "Someone else is signed in now.");
    context.set("customer", customer);
    context.set("visitor", visitor);
    context.set("sent", sent);
    return next();
  });
  app.post("/model", ({ var: { visitor, sent } }) => relay.answer(visitor, modelCall(options, sent)));
  app.post("/tool", async ({ req, var: { customer, sent } }) => {
    const { name, args } = v.parse(ToolCall, sent);
    return Response.json(await runTool(shop, name, args, { customer, signal: req.raw.signal }));
  });
  app.notFound(() => refusal(404, "unknown_action", "Send a POST with ?action=session, model or tool."));
  app.onError((cause) => {
    if (cause instanceof v.ValiError) return refusal(400, "bad_request", describeIssues(cause.issues));
    report({ type: "request_failed", cause });
    return refusal(500, "shop_failed", "The shop's system failed.");
  });
  return async (request) => app.fetch(request);
}
