// The shop's reads as tools. Only the fields named here reach the page and the model.
import * as v from "valibot";
import type { Context, Money, Order, Product, Shop } from "./shop.js";

const MAX_RESULTS = 6;
const MAX_ITEMS = 30;
const MAX_TEXT = 400;

interface Tool {
  description: string;
  /** Each argument is text, and has a description. */
  arguments: Record<string, string>;
  needs: keyof Shop;
  run(shop: Required<Shop>, args: Record<string, string>, context: Context): Promise<object>;
}

const cut = (text: string | undefined) => text && [...text].slice(0, MAX_TEXT).join("");

function showMoney({ amount, currency }: Money): string {
  const format = new Intl.NumberFormat("en", { style: "currency", currency });
  return format.format(amount / 10 ** (format.resolvedOptions().maximumFractionDigits ?? 0));
}

const showProduct = ({ name, description, price, inStock, url }: Product) => ({
  name: cut(name),
  description: cut(description),
  price: showMoney(price),
  inStock,
  url: cut(url),
});

const showOrder = ({ number, status, items, total, placedOn, expectedOn, deliveredOn, tracking }: Order) => ({
  number: cut(number),
  status: cut(status),
  items: items.slice(0, MAX_ITEMS).map(({ name, quantity }) => ({ name: cut(name), quantity })),
  total: total && showMoney(total),
  placedOn,
  expectedOn,
  deliveredOn,
  tracking: tracking && { carrier: cut(tracking.carrier), code: cut(tracking.code) },
});

const SIGN_IN = { error: "The customer must sign in to see orders." };

const TOOLS: Record<string, Tool> = {
  search_products: {
    description: "Searches the shop's products.",
    arguments: { query: "A few words for what the customer wants." },
    needs: "products",
    async run(shop, { query = "" }, context) {
      return { products: (await shop.products(query, context)).slice(0, MAX_RESULTS).map(showProduct) };
    },
  },
  get_order: {
    description: "Looks up one of the customer's orders.",
    arguments: { number: "The order's number." },
    needs: "order",
    async run(shop, { number = "" }, context) {
      if (!context.customer) return SIGN_IN;
      const order = await shop.order(number, context);
      // Another's order and a missing one look the same.
      return order && order.owner === context.customer.id
        ? { order: showOrder(order) }
        : { error: "This customer has no order with that number.", number };
    },
  },
  list_orders: {
    description: "Lists the customer's recent orders.",
    arguments: {},
    needs: "recentOrders",
    async run(shop, _, context) {
      const { customer } = context;
      if (!customer) return SIGN_IN;
      const own = (await shop.recentOrders(customer, context)).filter(({ owner }) => owner === customer.id);
      return { orders: own.slice(0, MAX_RESULTS).map(showOrder) };
    },
  },
};

const offered = (shop: Shop) => Object.entries(TOOLS).filter(([, { needs }]) => shop[needs]);

export const describeTools = (shop: Shop) =>
  offered(shop).map(([name, tool]) => ({
    name,
    description: tool.description,
    parameters: {
      type: "object",
      properties: Object.fromEntries(
        Object.entries(tool.arguments).map(([key, description]) => [key, { type: "string", description }]),
      ),
      required: Object.keys(tool.arguments),
    },
  }));

// Models often give a number where text was asked for.
const Argument = v.pipe(
  v.union([v.string(), v.number()]),
  v.transform((given) => String(given).normalize("NFKC").trim()),
  v.maxLength(MAX_TEXT),
);

/** Throws a `ValiError` if the call is not one that the shop offers. */
export function runTool(shop: Shop, name: string, args: unknown, context: Context): Promise<object> {
  const tool = TOOLS[v.parse(v.picklist(offered(shop).map(([name]) => name)), name)] as Tool;
  const Arguments = v.object(Object.fromEntries(Object.keys(tool.arguments).map((key) => [key, Argument])));
  return tool.run(shop as Required<Shop>, v.parse(Arguments, args), context);
}
