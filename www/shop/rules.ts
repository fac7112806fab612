// The demo model's mind: a few rules, which give the same reply to the same conversation.
import type { ShownOrder, ShownProduct } from "../widget/bubble.js";
import { writtenIn } from "../widget/strings/index.js";
import { LISTINGS } from "./catalogue.js";
import { HELP } from "./help.js";
import { STATUSES } from "./orders.js";
import { PHRASES } from "./phrases.js";
import { countOf, matching } from "./words.js";

export interface WireRequest {
  messages: { role: string; content: string }[];
  tools?: { function: { name: string } }[];
}

export type Decision = { say: string } | { call: string; args: object };

interface Result {
  products?: ShownProduct[];
  articles?: { title: string; text: string; url: string }[];
  orders?: ShownOrder[];
  number?: string;
  offer?: string;
  error?: string;
}

const ORDER_NUMBER = /(?:ORD\W?|#|\b(?=\d{5}\b))(\d{4,20})/i;
const ANYTHING = /\b(products|catalog(ue)?|what do you (sell|have))\b|どんな商品|những gì/i;
const PERSON = /\b(person|human|agent|staff|someone)\b|担当者|オペレーター|nhân viên/i;
const THANKS = /\bthank|ありがとう|cảm ơn/i;
const EARLIER = /\b(earlier|last time|previously)\b|前回|lần trước/i;

const productsIn = (text: string) => matching(LISTINGS, ({ slug, keywords }) => `${slug} ${keywords}`, text);

const INTENTS: [string, { test(text: string): boolean }][] = [
  ["general_inquiry", new RegExp(`${PERSON.source}|${EARLIER.source}|\\bpolic(y|ies)\\b|条件|chính sách`, "i")],
  ["cancellation", /\bcancel|キャンセル|取り消|hủy|huỷ/i],
  ["return_request", /\b(return|refund|send .*back)|返品|返金|trả (lại|hàng|đơn)|hoàn tiền/i],
  ["order_inquiry", new RegExp(`${ORDER_NUMBER.source}|\\b(orders?|parcel|package|tracking)\\b|注文|đơn`, "i")],
  ["product_search", { test: (text) => productsIn(text).length > 0 || ANYTHING.test(text) }],
  ["general_inquiry", { test: (text) => HELP.some(({ keywords }) => countOf(keywords, text) > 0) }],
  ["product_search", /\b(sell|buy|looking for|recommend|in stock|do you have)\b|ありますか|bán/i],
];

function classify(question: string, inHand: string | undefined): object {
  const order = question.match(ORDER_NUMBER)?.[0];
  const isBare =
    order && !/\p{L}{5}/u.test(question.replace(order, "")) && /cancellation|return_request/.test(`${inHand}`);
  const named = INTENTS.find(([, pattern]) => pattern.test(question))?.[0] ?? "general_inquiry";
  return {
    intent: isBare && named === "order_inquiry" ? inHand : named,
    entities: { order, product: productsIn(question)[0]?.name },
  };
}

/** The page's notes are in square brackets. */
const isNote = (content: string) => /^\[(The |Background|A person).*\]$/s.test(content);

export function decide({ messages, tools = [] }: WireRequest): Decision {
  const instructions = messages[0]?.content ?? "";
  const asked = messages.filter(({ role, content }) => role === "user" && !isNote(content));
  const question = (asked.at(-1)?.content ?? "").normalize("NFKC");
  const note = (pattern: RegExp) =>
    messages.find(({ content }) => isNote(content) && pattern.test(content))?.content ?? "";
  const numbersIn = (text: string) => [...new Set(text.match(/ORD-\d+/g))];
  if (instructions.startsWith("Classify"))
    return { say: JSON.stringify(classify(question, note(/task in hand/).match(/: (\w+)/)?.[1])) };
  if (instructions.startsWith("You summarise"))
    return { say: `The customer asked about ${numbersIn(question).join(" and ") || "the shop"}.` };

  // A bare number is in whatever language came before it.
  const worded = asked.findLast(({ content }) => /\p{L}{2}/u.test(content.normalize("NFKC").replace(ORDER_NUMBER, "")));
  const phrases = PHRASES[writtenIn(worded?.content ?? "") ?? "en"];
  const digits = question.match(ORDER_NUMBER)?.[1];
  const number = digits && `ORD-${digits}`;
  const change = tools.map((tool) => tool.function.name).find((name) => /cancel|return/.test(name));
  const last = messages.at(-1);

  if (last?.role === "tool") {
    const result: Result = last.content.startsWith("{") ? JSON.parse(last.content) : {};
    return change && result.orders && !result.error
      ? changeOneOf(result.orders, change, question, Boolean(number), phrases)
      : { say: describe(result, phrases) };
  }
  if (change && number && productsIn(question).length === 0) return { call: change, args: { number } };
  if (change || instructions.includes("asks about an order"))
    return number ? { call: "get_order", args: { number } } : { call: "list_orders", args: {} };
  const query = question.slice(0, 200);
  if (instructions.includes("looking for a product"))
    return {
      call: "search_products",
      args: { query: ANYTHING.test(question) && !productsIn(question)[0] ? "" : query },
    };
  if (PERSON.test(question)) return { call: "offer_handoff", args: {} };
  const remembered = numbersIn(note(/^\[Background/));
  if (EARLIER.test(question) && remembered.length > 0) return { say: phrases.earlier(remembered) };
  if (HELP.some(({ keywords }) => countOf(keywords, question) > 0)) return { call: "search_articles", args: { query } };
  return { say: THANKS.test(question) ? phrases.welcome : phrases.usual };
}

type Phrases = typeof PHRASES.en;

function changeOneOf(
  orders: ShownOrder[],
  tool: string,
  question: string,
  isNamed: boolean,
  phrases: Phrases,
): Decision {
  const allowed: string[] = Object.values(tool === "cancel_order" ? STATUSES.packing : STATUSES.delivered);
  const fitting = orders.filter(({ status }) => isNamed || allowed.includes(status));
  const [order, other] = fitting;
  if (!order) return { say: phrases.noneFits };
  if (other) return { say: phrases.which(fitting.map(({ number }) => number)) };
  const isOne = /\b(one|1)\b|[1一][つ個点]|một/i.test(question.replace(ORDER_NUMBER, ""));
  const items = productsIn(question).map(({ name }) => ({
    name,
    quantity: isOne ? 1 : (order.items?.find((item) => item.name === name)?.quantity ?? 1),
  }));
  return { call: tool, args: { number: order.number, items } };
}

function describe({ products, articles, orders, number, offer }: Result, phrases: Phrases): string {
  if (offer) return offer === "lookup" ? phrases.lookUp : phrases.person;
  if (number) return phrases.missing(number);
  if (orders) return orders.map(phrases.order).join("\n\n") || phrases.noOrders;
  const [article] = articles ?? [];
  if (article) return `${article.text} ${phrases.source(`[${article.title}](${article.url})`)}`;
  if (!products) return phrases.failed;
  const lines = products.map(
    ({ name, price, inStock }) => `- **${name}**, ${price}${inStock ? "" : ` (${phrases.soldOut})`}`,
  );
  return products.length > 0 ? `${phrases.found}\n\n${lines.join("\n")}` : phrases.noProducts;
}
