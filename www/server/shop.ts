export interface Customer {
  id: string;
}

export interface Money {
  /** In minor units, such as cents. */
  amount: number;
  currency: string;
}

export interface Product {
  name: string;
  description?: string;
  price: Money;
  inStock?: boolean;
  url?: string;
  image?: string;
}

export interface Article {
  title: string;
  text: string;
  url?: string;
}

export interface Item {
  /** Tells apart two lines of an order that have one name. */
  id?: string;
  name: string;
  quantity: number;
}

export interface Order {
  number: string;
  /** The id of the customer whose order it is, or `null`. The handler checks it, and never passes it on. */
  owner: string | null;
  /** Lets a guest who knows it see the status and tracking. It is never passed on. */
  email?: string;
  status: string;
  items: Item[];
  total?: Money;
  placedOn?: string | Date;
  expectedOn?: string | Date;
  deliveredOn?: string | Date;
  tracking?: { carrier: string; code: string; url?: string };
}

export interface Change {
  kind: "cancel" | "return";
  /** Lines of the order, in quantities that it holds. A whole order lists all of them. */
  items: Item[];
  /** In a model's words. */
  reason?: string;
}

export interface Quote {
  refund?: Money;
  /** What the customer should know before confirming. */
  terms?: string;
}

export interface Receipt {
  reference: string;
  message?: string;
}

export interface Refusal {
  /** Why, for the customer to read. */
  refused: string;
}

export interface Ticket {
  /** What the server knows. */
  verified: {
    customer: Customer | null;
    orders: Order[];
    writes: { order: string; change: Change; reference: string }[];
  };
  /** What the page sent, any of which may be forged. */
  unverified: {
    email?: string;
    message?: string;
    transcript: { from: "shopper" | "assistant"; text: string }[];
  };
}

export interface Context {
  /** `null` for a guest. */
  customer: Customer | null;
  /** The page's language, such as `en` or `ja-JP`. */
  locale: string;
  conversation: string;
  /** Aborted when the handler stops waiting. */
  signal: AbortSignal;
}

export interface WriteContext extends Context {
  /** The same on every retry. Pass it to whatever must not happen twice. */
  key: string;
}

type Found<T> = T | Promise<T>;

/** What is left out is not offered. */
export interface Shop {
  products?(query: string, context: Context): Found<Product[]>;
  articles?(query: string, context: Context): Found<Article[]>;
  /** `number` is trimmed and NFKC-normalised. Return any customer's order: the handler checks whose it is. */
  order?(number: string, context: Context): Found<Order | null | undefined>;
  recentOrders?(customer: Customer, context: Context): Found<Order[]>;
  changes?: {
    quote(order: Order, change: Change, context: Context): Found<Quote | Refusal>;
    apply(order: Order, change: Change, context: WriteContext): Found<Receipt | Refusal>;
  };
  handoff?(ticket: Ticket, context: WriteContext): Found<Receipt>;
}

/** A read of the shop's own. It runs with no confirmation, for guests too, so it must change nothing. */
export interface ShopTool {
  description: string;
  /** Each argument is text. This gives its description. */
  arguments?: Record<string, string>;
  /** The fields of the result, or of each in a list, that the model and the page may see. */
  fields: string[];
  run(args: Record<string, string>, context: Context): Found<object | object[] | null | undefined>;
}
