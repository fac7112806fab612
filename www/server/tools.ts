// The shop as a model's tools. None of them writes: a change only ever gets a quote.
import { toJsonSchema } from "@valibot/to-json-schema";
import * as v from "valibot";
import { quote } from "./changes.js";
import type { HandlerOptions } from "./options.js";
import { ownOrder, ownOrders, Passes, provenOrders, Typed } from "./orders.js";
import type { Change, Item, Order, ShopTool } from "./shop.js";
import { MAX_ITEMS, MAX_RESULTS, showArticle, showFields, showOrder, showProduct, showStatus } from "./shown.js";
import { askShop, type Visit } from "./visit.js";

const MAX_ARTICLES = 3;

export interface Tool {
  name: string;
  description: string;
  /** As the model is told them. */
  parameters: object;
  /** The one step that may call it, if not every one may. */
  step?: string;
  run(visit: Visit, args: unknown, passes: string[]): Promise<object>;
}

function tool<const Entries extends v.ObjectEntries>(
  name: string,
  description: string,
  entries: Entries,
  run: (visit: Visit, args: v.InferOutput<v.ObjectSchema<Entries, undefined>>, passes: string[]) => Promise<object>,
): Tool {
  const schema = v.object(entries);
  const { $schema: _, ...parameters } = toJsonSchema(schema, { typeMode: "output", errorMode: "ignore" });
  return { name, description, parameters, run: (visit, args, passes) => run(visit, v.parse(schema, args), passes) };
}

const words = (description: string) => v.pipe(Typed, v.string(), v.description(description));
const number = words("The order's number, as the customer gave it.");

const MISSING = "This customer has no order with that number.";
const GUEST = {
  error: "The customer is not signed in. They are being shown a form to find their order.",
  offer: "lookup",
};
const HANDOFF = { note: "The customer is being shown a button that contacts a person.", offer: "handoff" };

const searchProducts = tool(
  "search_products",
  "Searches the shop's products.",
  { query: words("A few words for what the customer wants.") },
  async (visit, { query }) => {
    const found = (await askShop(visit, (context) => visit.options.shop.products?.(query, context))) ?? [];
    return { products: found.slice(0, MAX_RESULTS).map((product) => showProduct(product, visit.locale)) };
  },
);

const searchArticles = tool(
  "search_articles",
  "Searches the shop's help articles: shipping, returns, payment and other policies.",
  { query: words("A few words for the question.") },
  async (visit, { query }) => {
    const found = (await askShop(visit, (context) => visit.options.shop.articles?.(query, context))) ?? [];
    return { articles: found.slice(0, MAX_ARTICLES).map(showArticle) };
  },
);

async function guestOrders(visit: Visit, passes: string[], wanted?: string): Promise<object> {
  const orders = await provenOrders(visit, passes, wanted);
  return orders.length > 0 ? { orders: orders.map((order) => showStatus(order, visit.locale)) } : GUEST;
}

const getOrder = tool(
  "get_order",
  "Looks up one of the customer's orders.",
  { number },
  async (visit, args, passes) => {
    if (!visit.customer) return guestOrders(visit, passes, args.number);
    const order = await ownOrder(visit, args.number);
    return order ? { orders: [showOrder(order, visit.locale)] } : { error: MISSING, number: args.number };
  },
);

const listOrders = tool("list_orders", "Lists the customer's recent orders.", {}, async (visit, _, passes) => {
  if (!visit.customer) return guestOrders(visit, passes);
  return { orders: (await ownOrders(visit)).map((order) => showOrder(order, visit.locale)) };
});

const offerHandoff = tool(
  "offer_handoff",
  "Offers to pass the customer to a person. Call it when they ask for one, or when you cannot help.",
  {},
  async () => HANDOFF,
);

const Wanted = v.object({
  name: words("The item's name in the order, or its id if it has one."),
  quantity: v.pipe(v.number(), v.integer(), v.minValue(1)),
});

/** The order's own lines, or why the request does not fit them. */
function linesOf(order: Order, wanted: v.InferOutput<typeof Wanted>[]): Item[] | string {
  const plain = (text: unknown) => `${text ?? ""}`.normalize("NFKC").trim().toLowerCase();
  const lines = order.items.filter(({ quantity }) => quantity > 0);
  const counts = new Map<Item, number>(wanted.length > 0 ? [] : lines.map((line) => [line, Number(line.quantity)]));
  for (let { name, quantity } of wanted) {
    const byId = lines.filter(({ id }) => plain(id) && plain(id) === plain(name));
    const named = byId.length > 0 ? byId : lines.filter((line) => plain(line.name) === plain(name));
    if (named.length > 1 && named.every(({ id }) => plain(id)))
      return `Several lines are named "${name}". Give the id of the one that is meant.`;
    for (const line of named) {
      const had = counts.get(line) ?? 0;
      const taken = Math.min(quantity, line.quantity - had);
      if (taken > 0) counts.set(line, had + taken);
      quantity -= taken;
    }
    if (quantity > 0) return `The order does not have ${named.length > 0 ? "so many of " : ""}"${name}".`;
  }
  if (counts.size > MAX_ITEMS) return `A person must handle a change to more than ${MAX_ITEMS} lines.`;
  return [...counts].map(([{ id, name }, quantity]) => ({ ...(plain(id) && { id }), name, quantity }));
}

const changeTool = (name: string, kind: Change["kind"], step: string): Tool => ({
  step,
  ...tool(
    name,
    `Shows the customer a card on which to confirm that they want to ${kind} an order, or some of its items.`,
    {
      number,
      items: v.optional(v.pipe(v.array(Wanted), v.maxLength(MAX_ITEMS), v.description("Leave out for all."))),
      reason: v.optional(words("The customer's reason, if they gave one.")),
    },
    async (visit, args) => {
      if (!visit.customer)
        return { error: "A guest cannot change an order here.", ...(visit.options.shop.handoff && HANDOFF) };
      const order = await ownOrder(visit, args.number);
      if (!order) return { error: MISSING, number: args.number };
      const items = linesOf(order, args.items ?? []);
      if (typeof items === "string") return { error: items, orders: [showOrder(order, visit.locale)] };
      const outcome = await quote(
        visit,
        order,
        { kind, items, ...(args.reason && { reason: args.reason }) },
        !args.items?.length,
      );
      return { ...outcome, number: `${order.number}` };
    },
  ),
});

function ownTool([name, own]: [string, ShopTool]): Tool {
  const entries = Object.entries(own.arguments ?? {}).map(([key, description]) => [key, words(description)] as const);
  return tool(name, own.description, Object.fromEntries(entries), async (visit, args) => {
    const found = [(await askShop(visit, (context) => own.run(args, context))) ?? []].flat();
    return { results: found.slice(0, MAX_RESULTS).map((each) => showFields(each, own.fields)) };
  });
}

const BUILT_IN: [keyof HandlerOptions["shop"], Tool][] = [
  ["products", searchProducts],
  ["articles", searchArticles],
  ["order", getOrder],
  ["recentOrders", listOrders],
  ["handoff", offerHandoff],
  ["changes", changeTool("cancel_order", "cancel", "cancellation")],
  ["changes", changeTool("return_items", "return", "return_request")],
];

export function toolsOf({ shop, tools = {} }: HandlerOptions): Tool[] {
  const taken = BUILT_IN.find(([, { name }]) => Object.hasOwn(tools, name));
  if (taken) throw new TypeError(`createHandler: tools.${taken[1].name}: is the name of a built-in tool`);
  return [...BUILT_IN.flatMap(([needs, built]) => (shop[needs] ? built : [])), ...Object.entries(tools).map(ownTool)];
}

export const toolsFor = (tools: Tool[], step: string) => tools.filter((each) => (each.step ?? step) === step);

const Call = v.object({ step: v.string(), name: v.string(), args: v.looseObject({}), passes: Passes });

export function runTool(tools: Tool[], visit: Visit, sent: unknown): Promise<object> {
  const { step, name, args, passes } = v.parse(Call, sent);
  const offered = toolsFor(tools, step);
  const names = offered.map((each) => each.name);
  v.parse(v.picklist(names, `There is no such tool at this step. There are: ${names.join(", ")}`), name);
  visit.report({ type: "tool_call", name, args });
  // Models often give null for what they mean to leave out.
  const given = Object.fromEntries(Object.entries(args).filter(([, value]) => value !== null));
  return (offered[names.indexOf(name)] as Tool).run(visit, given, passes);
}
