// The demo shop's data, behind the `Shop` interface.
import type { Order, Product, Shop } from "../server/index.js";

export interface Listing extends Product {
  slug: string;
  description: string;
  keywords: string;
  details: string[];
}

const dollars = (amount: number) => ({ amount: amount * 100, currency: "USD" });

const listing = (
  slug: string,
  name: string,
  price: number,
  description: string,
  keywords: string,
  details: string[],
  inStock = true,
): Listing => ({
  slug,
  name,
  price: dollars(price),
  description,
  keywords,
  details,
  inStock,
  url: `/products/${slug}`,
});

export const LISTINGS = [
  listing(
    "backpack",
    "Ridge Backpack",
    128,
    "Waxed canvas, with room for a weekend.",
    "bag pack rucksack hiking travel",
    ["28 litres", "Padded laptop sleeve", "900 g"],
  ),
  listing(
    "jacket",
    "Squall Rain Jacket",
    165,
    "Three layers that fold into their own pocket.",
    "coat waterproof shell clothing hiking",
    ["Taped seams", "Sizes XS to XXL", "340 g"],
  ),
  listing("tent", "Hollow Two Tent", 289, "Sleeps two, and stands in four minutes.", "camping shelter", [
    "Two doors",
    "Three seasons",
    "1.9 kg",
  ]),
  listing(
    "lantern",
    "Ember Lantern",
    54,
    "Warm light for sixty hours on one charge.",
    "lamp light torch camping gift",
    ["300 lumens", "Charges by USB-C", "Rainproof"],
  ),
  listing("mug", "Enamel Camp Mug", 18, "Happy on a desk or over a fire.", "cup coffee tea camping gift", [
    "350 ml",
    "Steel core",
    "Dishwasher safe",
  ]),
  listing(
    "bottle",
    "Spring Bottle",
    34,
    "Cold for a day, hot for twelve hours.",
    "flask water thermos hiking",
    ["750 ml", "Double wall", "Leakproof cap"],
    false,
  ),
];

export const CUSTOMER = { id: "ana", name: "Ana" };

function daysFromNow(days: number): string {
  return new Date(Date.now() + days * 86_400_000).toLocaleDateString("en-US", {
    month: "long",
    day: "numeric",
    timeZone: "UTC",
  });
}

export const ORDERS: Order[] = [
  {
    number: "ORD-12345",
    owner: "ana",
    status: "being packed",
    items: [
      { name: "Ridge Backpack", quantity: 1 },
      { name: "Enamel Camp Mug", quantity: 2 },
    ],
    total: dollars(164),
    placedOn: daysFromNow(-1),
    expectedOn: daysFromNow(4),
  },
  {
    number: "ORD-12346",
    owner: "ana",
    status: "delivered",
    items: [{ name: "Ember Lantern", quantity: 1 }],
    total: dollars(54),
    placedOn: daysFromNow(-12),
    deliveredOn: daysFromNow(-8),
    tracking: { carrier: "Parcelway", code: "PW 4417 2290" },
  },
  {
    number: "ORD-99999",
    owner: "bo",
    status: "shipped",
    items: [{ name: "Hollow Two Tent", quantity: 1 }],
    total: dollars(289),
    placedOn: daysFromNow(-3),
  },
];

const stems = (text: string) => (text.toLowerCase().match(/[a-z]{3,}/g) ?? []).map((word) => word.replace(/s$/, ""));

export const shop: Shop = {
  products(query) {
    const wanted = stems(query);
    const score = ({ name, keywords }: Listing) =>
      stems(`${name} ${name} ${keywords}`).filter((word) => wanted.includes(word)).length;
    return query ? LISTINGS.filter(score).sort((a, b) => score(b) - score(a)) : LISTINGS;
  },
  order: (number) => ORDERS.find((order) => order.number === `ORD-${number.replace(/\D/g, "")}`),
  recentOrders: (customer) => ORDERS.filter(({ owner }) => owner === customer.id),
};
