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
}

export interface Order {
  number: string;
  /** The id of the customer whose order it is. The handler checks it, and never passes it on. */
  owner: string;
  status: string;
  items: { name: string; quantity: number }[];
  total?: Money;
  placedOn?: string;
  expectedOn?: string;
  deliveredOn?: string;
  tracking?: { carrier: string; code: string };
}

export interface Context {
  /** `null` for a guest. */
  customer: Customer | null;
  signal: AbortSignal;
}

type Found<T> = T | Promise<T>;

/** What is left out is not offered to the model. */
export interface Shop {
  products?(query: string, context: Context): Found<Product[]>;
  /** `number` is trimmed and NFKC-normalised. Return any customer's order: the handler checks whose it is. */
  order?(number: string, context: Context): Found<Order | null | undefined>;
  recentOrders?(customer: Customer, context: Context): Found<Order[]>;
}
