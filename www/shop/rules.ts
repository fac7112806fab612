// The demo model's mind: a few rules, which give the same reply to the same conversation.
import { LISTINGS } from "./catalogue.js";

export interface WireMessage {
  role: string;
  content: string;
}

export type Decision = { say: string } | { call: string; args: object };

interface FoundOrder {
  number: string;
  status: string;
  items: { name: string; quantity: number }[];
  expectedOn?: string;
  deliveredOn?: string;
}

interface Result {
  products?: { name: string; description: string; price: string; inStock: boolean }[];
  order?: FoundOrder;
  orders?: FoundOrder[];
  number?: string;
  error?: string | object;
}

const ORDER_NUMBER = /(?:ORD\W?|#|\b(?=\d{5}\b))(\d{4,})/i;
const PRODUCT_WORD = new RegExp(
  `\\b(${LISTINGS.map(({ slug, keywords }) => `${slug} ${keywords}`)
    .join(" ")
    .replaceAll(" ", "|")})s?\\b`,
  "i",
);
const ANYTHING = /\b(products|catalog(ue)?|what do you (sell|have))\b/i;

const INTENTS: [string, RegExp][] = [
  ["cancellation", /\bcancel/i],
  ["general_inquiry", /\b(policy|policies)\b/i],
  ["return_request", /\b(return|refund|send .*back)/i],
  ["order_inquiry", new RegExp(`${ORDER_NUMBER.source}|\\b(orders?|parcel|package|tracking)\\b`, "i")],
  [
    "product_search",
    new RegExp(
      `${PRODUCT_WORD.source}|${ANYTHING.source}|\\b(sell|buy|looking for|recommend|in stock|do you have)\\b`,
      "i",
    ),
  ],
];

const ANSWERS: [RegExp, string][] = [
  [/\b(ship|shipping|deliver)/i, "Shipping is free above $75, and $6 otherwise. Most orders arrive within five days."],
  [/\b(return|refund)/i, "You can return anything unused within 30 days of delivery, for a full refund."],
  [/\bthank/i, "You're welcome! Is there anything else that I can help with?"],
];
const USUAL_ANSWER =
  "I can help you find a product or check on an order. Try “Do you sell tents?” or “Where is my order?”";

const intentOf = (text: string) => INTENTS.find(([, pattern]) => pattern.test(text))?.[0] ?? "general_inquiry";

export function decide(messages: WireMessage[]): Decision {
  const instructions = messages[0]?.content ?? "";
  const question = (messages.findLast(({ role }) => role === "user")?.content ?? "").normalize("NFKC");
  const intent = intentOf(question);
  if (instructions.startsWith("Classify")) return { say: intent };
  if (instructions.startsWith("You summarise")) {
    return {
      say: `The customer asked about ${[...new Set(question.match(/ORD-\d+/g) ?? ["the shop"])].join(" and ")}.`,
    };
  }
  const last = messages.at(-1);
  if (last?.role === "tool") return { say: describe(last.content, intent) };
  if (intent === "general_inquiry")
    return { say: ANSWERS.find(([pattern]) => pattern.test(question))?.[1] ?? USUAL_ANSWER };
  if (intent === "product_search") {
    return {
      call: "search_products",
      args: { query: ANYTHING.test(question) && !PRODUCT_WORD.test(question) ? "" : question.slice(0, 200) },
    };
  }
  const digits = question.match(ORDER_NUMBER)?.[1];
  return digits
    ? { call: "get_order", args: { number: `ORD-${digits.slice(0, 20)}` } }
    : { call: "list_orders", args: {} };
}

function describe(content: string, intent: string): string {
  const {
    products,
    order,
    orders = order && [order],
    number,
  }: Result = content.startsWith("{") ? JSON.parse(content) : {};
  if (products?.length === 0)
    return "I couldn't find anything like that. We sell packs, jackets, tents, lanterns, mugs and bottles.";
  if (products) {
    const lines = products.map(
      ({ name, description, price, inStock }) => `${name}, ${price}${inStock ? "" : " (sold out)"}. ${description}`,
    );
    return `Here is what I found:\n\n${lines.join("\n\n")}`;
  }
  if (number) return `I couldn't find an order ${number} on your account. Could you check the number?`;
  if (!orders) return "I couldn't reach the shop's system just now. Please try again shortly.";
  const limit =
    intent === "order_inquiry" ? "" : " I can't change an order from this chat, so please write to our staff.";
  return (orders.map(describeOrder).join("\n\n") || "You have no orders yet.") + limit;
}

function describeOrder({ number, status, items, expectedOn, deliveredOn }: FoundOrder): string {
  const contents = items.map(({ name, quantity }) => `${quantity} × ${name}`).join(" and ");
  const news = deliveredOn
    ? `was delivered on ${deliveredOn}`
    : `is ${status}${expectedOn ? `, and should reach you by ${expectedOn}` : ""}`;
  return `Your order ${number} ${news}. It contains ${contents}.`;
}
