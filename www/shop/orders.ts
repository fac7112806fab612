import type { Item, Order } from "../server/index.js";
import { dollars, LISTINGS } from "./catalogue.js";
import type { Language, Translated } from "./words.js";

export const CUSTOMERS = [
  { id: "ana", name: "Ana" },
  { id: "bo", name: "Bo" },
];

export const STATUSES = {
  packing: { en: "being packed", ja: "発送準備中", vi: "đang đóng gói" },
  shipped: { en: "shipped", ja: "発送済み", vi: "đang giao" },
  delivered: { en: "delivered", ja: "お届け済み", vi: "đã giao" },
  cancelled: { en: "cancelled", ja: "キャンセル済み", vi: "đã hủy" },
  returned: { en: "being returned", ja: "返品手続き中", vi: "đang trả hàng" },
} satisfies Record<string, Translated>;

export interface Sale {
  number: string;
  owner: string;
  status: keyof typeof STATUSES;
  items: Item[];
  daysOld: number;
}

const sale = (
  number: string,
  owner: string,
  status: Sale["status"],
  daysOld: number,
  items: Record<string, number>,
): Sale => ({
  number,
  owner,
  status,
  daysOld,
  items: Object.entries(items).map(([name, quantity]) => ({ name, quantity })),
});

export const SALES = [
  sale("ORD-12345", "ana", "packing", 1, { "Ridge Backpack": 1, "Enamel Camp Mug": 2 }),
  sale("ORD-12346", "ana", "delivered", 12, { "Ember Lantern": 1 }),
  sale("ORD-99997", "bo", "packing", 0, { "Squall Rain Jacket": 1 }),
  sale("ORD-99998", "bo", "packing", 1, { "Ember Lantern": 2 }),
  sale("ORD-99999", "bo", "shipped", 3, { "Hollow Two Tent": 1 }),
];

export function priceOf(items: Item[]) {
  const cents = ({ name, quantity }: Item) =>
    quantity * (LISTINGS.find((each) => each.name === name)?.price.amount ?? 0);
  return dollars(items.reduce((sum, item) => sum + cents(item), 0) / 100);
}

export function orderOf({ number, owner, status, items, daysOld }: Sale, language: Language): Order {
  const day = (after: number) =>
    new Date(Date.now() + (after - daysOld) * 86_400_000).toLocaleDateString(language, {
      month: "long",
      day: "numeric",
      timeZone: "UTC",
    });
  return {
    number,
    owner,
    email: `${owner}@example.com`,
    status: STATUSES[status][language],
    items,
    total: priceOf(items),
    placedOn: day(0),
    ...((status === "packing" || status === "shipped") && { expectedOn: day(5) }),
    ...(status === "delivered" && { deliveredOn: day(4) }),
    ...((status === "shipped" || status === "delivered") && {
      tracking: { carrier: "Parcelway", code: `PW ${number.slice(4)}` },
    }),
  };
}
