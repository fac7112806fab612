// What a shopper is shown. The server has formatted its prices and dates.

export interface ShownProduct {
  name: string;
  description?: string;
  price?: string;
  inStock?: boolean;
  url?: string;
  image?: string;
}

export interface ShownItem {
  name: string;
  quantity: number;
}

/** A guest's has no items or total. */
export interface ShownOrder {
  number: string;
  status: string;
  items?: ShownItem[];
  total?: string;
  expectedOn?: string;
  deliveredOn?: string;
  tracking?: { carrier?: string; code?: string; url?: string };
}

export interface ShownReceipt {
  reference: string;
  message?: string;
}

export interface ConfirmationCard {
  kind: "cancel" | "return";
  order: string;
  items: ShownItem[];
  refund?: string;
  terms?: string;
  /** Why it is shown again. */
  cause?: "changed" | "expired" | "unknown";
}

/** Something that the server said, in place of a model's words. */
export interface Note {
  kind?: "cancel" | "return";
  /** The number of the order that is changed, or the order that a guest has found. */
  order?: string | ShownOrder;
  card?: ConfirmationCard;
  receipt?: ShownReceipt;
  /** The items of a change that was made before, and so not again. The receipt is the earlier one. */
  repeats?: ShownItem[];
  /** Other orders that were asked for at the same time. */
  postponed?: string[];
  refused?: string;
  ticket?: ShownReceipt;
  /** The ticket was open already, and nothing was added to it. */
  isOld?: boolean;
}

export interface Bubble {
  id: string;
  text: string;
  isShopper?: boolean;
  /** The last four are a confirmation card's. */
  state?: "unsent" | "writing" | "stopped" | "cut" | "open" | "confirmed" | "declined" | "closed";
  note?: Note;
  products?: ShownProduct[];
  orders?: ShownOrder[];
  articles?: { title: string; url?: string }[];
  offer?: "handoff" | "lookup";
}
