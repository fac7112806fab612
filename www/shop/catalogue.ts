// The demo shop's products.
import type { Product } from "../server/index.js";

export interface Listing extends Product {
  slug: string;
  description: string;
  keywords: string;
  details: string[];
}

export const dollars = (amount: number) => ({ amount: amount * 100, currency: "USD" });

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
  image: `/pictures/${slug}`,
});

export const LISTINGS = [
  listing(
    "backpack",
    "Ridge Backpack",
    128,
    "Waxed canvas, with room for a weekend.",
    "bag pack rucksack hiking travel リュック バッグ balo túi",
    ["28 litres", "Padded laptop sleeve", "900 g"],
  ),
  listing(
    "jacket",
    "Squall Rain Jacket",
    165,
    "Three layers that fold into their own pocket.",
    "coat waterproof shell clothing hiking ジャケット レイン khoác",
    ["Taped seams", "Sizes XS to XXL", "340 g"],
  ),
  listing("tent", "Hollow Two Tent", 289, "Sleeps two, and stands in four minutes.", "camping shelter テント lều", [
    "Two doors",
    "Three seasons",
    "1.9 kg",
  ]),
  listing(
    "lantern",
    "Ember Lantern",
    54,
    "Warm light for sixty hours on one charge.",
    "lamp light torch camping gift ランタン ライト đèn",
    ["300 lumens", "Charges by USB-C", "Rainproof"],
  ),
  listing(
    "mug",
    "Enamel Camp Mug",
    18,
    "Happy on a desk or over a fire.",
    "cup coffee tea camping gift マグ カップ cốc",
    ["350 ml", "Steel core", "Dishwasher safe"],
  ),
  listing(
    "bottle",
    "Spring Bottle",
    34,
    "Cold for a day, hot for twelve hours.",
    "flask water thermos hiking ボトル 水筒 bình",
    ["750 ml", "Double wall", "Leakproof cap"],
    false,
  ),
];
