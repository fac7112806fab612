// The shop's data as the page and the model see it: only the fields named here, and bounded in size.
import type { Article, Item, Money, Order, Product, Quote, Receipt } from "./shop.js";
import { DAY_MS } from "./time.js";

const MAX_TEXT = 400;
const MAX_ARTICLE = 3000;
const MAX_URL = 2000;
export const MAX_ITEMS = 50;
export const MAX_RESULTS = 6;

function cut(given: unknown, limit = MAX_TEXT): string | undefined {
  if (typeof given !== "string" && typeof given !== "number") return undefined;
  return [...String(given).slice(0, 2 * limit)].slice(0, limit).join("");
}

function needed(given: unknown, what: string, limit = MAX_TEXT): string {
  const text = cut(given, limit);
  if (!text) throw new TypeError(`${what} is missing.`);
  return text;
}

/** Part of a URL leads nowhere, so a long one is left out. */
const showUrl = (url: unknown) => (typeof url === "string" && url.length <= MAX_URL ? url : undefined);

/** A driver gives a day as midnight, either in UTC or in the server's own zone. */
function showDate(date: string | Date | undefined, locale: string): string | undefined {
  if (!(date instanceof Date)) return cut(date);
  return date.toLocaleDateString(locale, { dateStyle: "long", timeZone: date.getTime() % DAY_MS ? undefined : "UTC" });
}

function showMoney(money: Money | undefined, locale: string): string | undefined {
  if (!money) return undefined;
  if (!Number.isInteger(money.amount) || !money.currency)
    throw new TypeError(`Money is { amount, currency }, in whole minor units, not ${JSON.stringify(money)}.`);
  const format = new Intl.NumberFormat(locale, { style: "currency", currency: money.currency });
  return format.format(money.amount / 10 ** minorDigits(format));
}

/** Intl shows these with no decimals, though ISO 4217 and payment providers count their minor units. */
const HIDDEN_DIGITS: [digits: number, currencies: string][] = [
  [2, "AFN ALL COP HUF IDR IRR KPW LAK LBP MGA MMK PKR RSD SOS SYP YER"],
  [3, "IQD"],
];

function minorDigits(format: Intl.NumberFormat): number {
  const { currency = "", maximumFractionDigits = 0 } = format.resolvedOptions();
  return HIDDEN_DIGITS.find(([, currencies]) => currencies.includes(currency))?.[0] ?? maximumFractionDigits;
}

export const showProduct = (product: Product, locale: string) => ({
  name: needed(product.name, "A product's `name`"),
  description: cut(product.description),
  price: showMoney(product.price, locale),
  inStock: typeof product.inStock === "boolean" ? product.inStock : undefined,
  url: showUrl(product.url),
  image: showUrl(product.image),
});

export const showArticle = ({ title, text, url }: Article) => ({
  title: needed(title, "An article's `title`"),
  text: needed(text, "An article's `text`", MAX_ARTICLE),
  url: showUrl(url),
});

export const showItems = (items: Item[]) =>
  items.slice(0, MAX_ITEMS).map(({ id, name, quantity }) => ({ id: cut(id), name: cut(name), quantity: +quantity }));

/** All that a guest may see. */
export const showStatus = ({ number, status, expectedOn, deliveredOn, tracking }: Order, locale: string) => ({
  number: cut(number),
  status: cut(status),
  expectedOn: showDate(expectedOn, locale),
  deliveredOn: showDate(deliveredOn, locale),
  tracking: tracking
    ? { carrier: cut(tracking.carrier), code: cut(tracking.code), url: showUrl(tracking.url) }
    : undefined,
});

export const showOrder = (order: Order, locale: string) => ({
  ...showStatus(order, locale),
  items: showItems(order.items),
  total: showMoney(order.total, locale),
  placedOn: showDate(order.placedOn, locale),
});

export const showQuote = ({ refund, terms }: Quote, locale: string) => ({
  refund: showMoney(refund, locale),
  terms: cut(terms, MAX_ARTICLE),
});

/** Anything but a receipt must not pass for success. */
export const showReceipt = (receipt: Receipt | undefined) => ({
  reference: needed(receipt?.reference, "The `reference` of what apply or handoff gave"),
  message: cut(receipt?.message),
});

export const showRefusal = (refused: string) => ({ refused: cut(refused) ?? "" });

function showValue(value: unknown): unknown {
  if (Array.isArray(value)) return value.slice(0, MAX_ITEMS).map((each) => cut(each, MAX_TEXT / 4));
  if (value instanceof Date) return value.toJSON();
  return typeof value === "boolean" || typeof value === "number" ? value : cut(value);
}

/** The declared fields of a result of the shop's own tool. An object inside one has no declared fields. */
export const showFields = (found: object, fields: string[]) =>
  Object.fromEntries(fields.map((field) => [field, showValue((found as Record<string, unknown>)[field])]));
