import { type Context, Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { cors } from "hono/cors";
import * as v from "valibot";
import { confirm } from "./changes.js";
import { type Happening, logTrouble, Refused } from "./events.js";
import { handOff } from "./handoff.js";
import { Limiter } from "./limiter.js";
import { modelCalls } from "./model-call.js";
import { checkedLimits, describeIssues, type HandlerOptions } from "./options.js";
import { lookUp } from "./orders.js";
import { relay, stop } from "./relay.js";
import { REHEARSAL, RELEASE } from "./release.js";
import { memoryStore } from "./store.js";
import { sync } from "./sync.js";
import { MINUTE_MS } from "./time.js";
import { runTool, toolsOf } from "./tools.js";
import { checkedCustomer, digest, Id, networkOf, supportedLocale, type Visit, visitorOf } from "./visit.js";

const MAX_BODY_BYTES = 512 * 1024;

const Body = v.pipe(v.string(), v.parseJson(), v.looseObject({}));
/** Who the page takes its visitor for, and where they are. The rest is the action's own. */
const Envelope = v.object({
  visitor: v.string(),
  guest: v.optional(Id),
  conversation: Id,
  locale: v.optional(v.pipe(v.string(), v.maxLength(35)), "en"),
  request: v.looseObject({}),
});
const Rating = v.object({ message: Id, rating: v.picklist(["up", "down"]) });

interface Env {
  Bindings: { extra: unknown[] };
  Variables: { reference: string; visit: Visit; sent: unknown };
}

/** Behind a proxy that ends TLS, the page is on https while the request's URL is not. */
function isOwnOrigin({ url, headers }: Request): boolean {
  const hosts = [new URL(url).host, headers.get("host")];
  return hosts.some((host) =>
    [`https://${host}`, `${new URL(url).protocol}//${host}`].includes(`${headers.get("origin")}`),
  );
}

/** The widget's one route. Mount it, for every method, wherever the widget's `endpoint` points. */
export function createHandler(options: HandlerOptions): (request: Request, ...extra: unknown[]) => Promise<Response> {
  const limits = checkedLimits(options);
  const { origins = [], onEvent = logTrouble } = options;
  const store = options.store === "memory" ? memoryStore() : options.store;
  const tools = toolsOf(options);
  const modelCall = modelCalls(options, tools, limits.replyTokens);
  const requests = new Limiter(store, "requests", limits.addressRequests, MINUTE_MS);

  function report({ var: { reference, visit } }: Context<Env>, happening: Happening): void {
    const event = { ...happening, reference, customer: visit?.customer, conversation: visit?.conversation };
    void (async () => onEvent(event))().catch(console.error);
  }

  // The action is in the query, so the handler does not need to know its own path.
  const app = new Hono<Env>({ getPath: (request) => `/${new URL(request.url).searchParams.get("action") ?? ""}` });
  app.use(async (context, next) => {
    context.set("reference", crypto.randomUUID().slice(0, 8).toUpperCase());
    await next();
    context.res.headers.set("cache-control", "private, no-store, no-transform");
    context.res.headers.set("x-content-type-options", "nosniff");
  });
  app.use(({ req }, next) => {
    if (isOwnOrigin(req.raw) || origins.includes(`${req.header("origin")}`)) return next();
    throw new Refused(403, "wrong_origin", "This endpoint answers the shop's own pages. List any other in `origins`.");
  });
  app.use(cors({ origin: origins, credentials: true, allowMethods: ["POST"], exposeHeaders: ["retry-after"] }));
  app.use(
    bodyLimit({
      maxSize: MAX_BODY_BYTES,
      onError: () => Promise.reject(new Refused(413, "request_too_large", "The request is too large.")),
    }),
  );
  app.post("*", async (context, next) => {
    const [{ raw }, { extra }] = [context.req, context.env];
    const text = await context.req.text().catch(() => "");
    if (!text) throw new TypeError("The request has no body. Mount the handler before any body parser.");
    const body = v.parse(Body, text);
    if (body.release !== RELEASE) throw new Refused(409, "outdated", "The page is from another release. Reload it.");
    const customer = checkedCustomer(await options.identify?.(raw, ...extra));
    const known = customer ? await visitorOf(customer) : "guest";
    if (context.req.path === "/session") {
      const { model, saver } = options;
      const names = tools.map(({ name }) => name);
      return context.json({
        visitor: known,
        protocol: model.protocol ?? "openai",
        tools: names,
        syncs: Boolean(saver && customer),
      });
    }

    const { visitor, guest, conversation, locale, request } = v.parse(Envelope, body);
    if (visitor !== known) throw new Refused(401, "visitor_changed", "Someone else is signed in now.");
    const address = await digest(
      options.secret,
      extra[0] === REHEARSAL ? "rehearsal" : networkOf(await options.clientAddress(raw, ...extra)),
    );
    context.set("sent", request);
    context.set("visit", {
      options,
      limits,
      store,
      customer,
      visitor: customer ? known : `guest-${v.parse(Id, guest)}`,
      address,
      conversation,
      locale: supportedLocale(locale),
      report: (happening) => report(context, happening),
      fail: (cause) => void report(context, { type: "failure", cause }),
      waitUntil: (work) => options.waitUntil?.(work, ...extra),
    });
    // With the store down, reads go on. Whatever needs the store fails by itself.
    await requests.admit(address).catch((cause) => {
      if (cause instanceof Refused) throw cause;
    });
    return next();
  });

  const actions: Record<string, (visit: Visit, sent: unknown) => object | Promise<object>> = {
    tool: (visit, sent) => runTool(tools, visit, sent),
    confirm,
    lookup: lookUp,
    handoff: handOff,
    stop,
    sync,
    rate(visit, sent) {
      visit.report({ type: "rating", ...v.parse(Rating, sent) });
      return {};
    },
  };
  app.post("/model", ({ var: { visit, sent } }) => relay(visit, modelCall(sent)));
  for (const [name, act] of Object.entries(actions))
    app.post(`/${name}`, async ({ var: { visit, sent } }) => Response.json(await act(visit, sent)));
  app.notFound(() => Promise.reject(new Refused(404, "unknown_action", "Send a POST with a known ?action=.")));

  app.onError((cause, context) => {
    const refused =
      cause instanceof v.ValiError ? new Refused(400, "bad_request", describeIssues(cause.issues)) : cause;
    const isRefusal = refused instanceof Refused;
    const { status, code, message, headers } = isRefusal
      ? refused
      : new Refused(500, "shop_failed", "The shop's system failed.");
    report(context, isRefusal ? { type: "refusal", code, message } : { type: "failure", cause });
    const { reference } = context.var;
    return Response.json(
      { error: { code, message: `${message} Reference: ${reference}`, reference } },
      { status, headers },
    );
  });
  return async (request, ...extra) => app.fetch(request, { extra });
}
