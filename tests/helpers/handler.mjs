import { createHandler } from "threadkeep/server";
import { startProvider, streamOf } from "./provider.mjs";

export const KEY = "sk-held-by-the-server";
export const STEP = {
  step: "order_inquiry",
  key: "0123456789abcdef",
  turn: "first-turn",
  messages: [{ role: "user", content: "Hi" }],
  mayCallTools: true,
};

/** A shop that lists every write that reaches it, and never refuses a repeat by itself. */
export function smallShop() {
  const items = [
    { name: "Mug", quantity: 2, cost: 3 },
    { name: "Tent", quantity: 1 },
  ];
  const orders = [
    { number: "A1", owner: "ana", email: "Ana@example.com", status: "packed", items, address: "Quay 3" },
    { number: "B1", owner: "bo", email: "bo@example.com", status: "secret status", items },
  ];
  const shop = {
    writes: [],
    refund: 500,
    order: (number) => orders.find((order) => order.number === number.toUpperCase().replace(/\W/g, "")),
    recentOrders: () => orders,
    changes: {
      quote: () => ({ refund: { amount: shop.refund, currency: "USD" } }),
      apply: (order, change, { key }) => ({ reference: `R${shop.writes.push({ order: order.number, change, key })}` }),
    },
    handoff: (ticket, { key }) => ({ reference: `T${shop.writes.push({ ticket, key })}` }),
  };
  return shop;
}

/**
 * A handler on a mock provider. `as(name)` gives a function that posts for that customer or, for a name
 * that starts with "guest", for that guest. Any store but memory gets a new handler for every request.
 */
export async function startHandler(t, { answer = () => streamOf("Hello."), ...given } = {}) {
  const [provider, events, background] = [await startProvider(answer), [], []];
  t.after(provider.stop);
  const options = {
    shop: smallShop(),
    store: "memory",
    secret: "a secret that is long enough to sign with",
    dailyTokens: 1e6,
    identify: ({ headers }) => (headers.has("cookie") ? { id: headers.get("cookie") } : null),
    clientAddress: ({ headers }) => headers.get("x-address") ?? "192.0.2.1",
    onEvent: (event) => events.push(event),
    waitUntil: (work) => background.push(work),
    ...given,
    model: { baseUrl: provider.baseUrl, apiKey: KEY, main: "big", small: "little", ...given.model },
  };
  const handler = options.store === "memory" ? createHandler(options) : (request) => createHandler(options)(request);
  const send = (action, body, headers) =>
    handler(
      new Request(`https://shop.example/help?action=${action}`, {
        method: "POST",
        body: JSON.stringify({ release: 1, ...body }),
        headers: { origin: "https://shop.example", ...headers },
      }),
    );
  async function as(name, address) {
    const headers = { ...(!name.startsWith("guest") && { cookie: name }), ...(address && { "x-address": address }) };
    const { visitor } = await (await send("session", {}, headers)).json();
    const envelope = { visitor, guest: `${name}-browser`, conversation: "conversation-1" };
    const post = (action, request, more = {}) =>
      send(action, { ...envelope, request, ...more.envelope }, { ...headers, ...more.headers });
    post.json = async (...request) => (await post(...request)).json();
    post.tool = (name, args, step = "cancellation", passes = []) => post.json("tool", { step, name, args, passes });
    return post;
  }
  const eventsOf = (type) => events.filter((event) => event.type === type);
  return { ...provider, shop: options.shop, handler, send, as, post: await as("ana"), events, eventsOf, background };
}
