// The demo's data, behind the `Shop` interface.
import type { Change, Item, Order, Shop } from "../server/index.js";
import { LISTINGS } from "./catalogue.js";
import { HELP } from "./help.js";
import { orderOf, priceOf, SALES, type Sale } from "./orders.js";
import { languageOf, matching, type Translated } from "./words.js";

/** Every write that reached the shop, repeats included. */
export const ledger: { action: "cancel" | "return" | "handoff"; order: string | null }[] = [];

const TERMS: Record<Change["kind"], Translated> = {
  cancel: {
    en: "The refund reaches your card within five days.",
    ja: "5日以内にカードへ返金します。",
    vi: "Tiền sẽ được hoàn về thẻ trong năm ngày.",
  },
  return: {
    en: "We e-mail you a free label, and refund you when the parcel arrives.",
    ja: "返送用ラベルをメールでお送りします。到着後に返金します。",
    vi: "Chúng tôi gửi nhãn miễn phí qua email và hoàn tiền khi nhận được hàng.",
  },
};
const REFUSALS: Record<Change["kind"], Translated> = {
  cancel: {
    en: "Only an order that is still being packed can be cancelled.",
    ja: "キャンセルできるのは、発送準備中のご注文のみです。",
    vi: "Chỉ có thể hủy đơn hàng đang đóng gói.",
  },
  return: {
    en: "Only a delivered order can be returned.",
    ja: "返品できるのは、お届け済みのご注文のみです。",
    vi: "Chỉ có thể trả đơn hàng đã giao.",
  },
};

const saleOf = ({ number }: Order) => SALES.find((each) => each.number === number) as Sale;

export const shop: Shop = {
  products: (query) =>
    query ? matching(LISTINGS, ({ slug, keywords }) => `${slug} ${slug} ${keywords}`, query) : LISTINGS,
  articles: (query, { locale }) =>
    matching(HELP, ({ keywords }) => keywords, query).map(({ slug, words }) => {
      const [title, text] = words[languageOf(locale)];
      return { title, text, url: `/help/${slug}` };
    }),
  order(number, { locale }) {
    const sale = SALES.find((each) => each.number === `ORD-${number.replace(/\D/g, "")}`);
    return sale && orderOf(sale, languageOf(locale));
  },
  recentOrders: ({ id }, { locale }) =>
    SALES.filter(({ owner }) => owner === id).map((each) => orderOf(each, languageOf(locale))),
  changes: {
    quote(order, { kind, items }, { locale }) {
      const isAllowed = saleOf(order).status === (kind === "cancel" ? "packing" : "delivered");
      const language = languageOf(locale);
      return isAllowed
        ? { refund: priceOf(items), terms: TERMS[kind][language] }
        : { refused: REFUSALS[kind][language] };
    },
    apply(order, { kind, items }) {
      const sale = saleOf(order);
      const taken = (line: Item) => items.find(({ name }) => name === line.name)?.quantity ?? 0;
      const left = sale.items
        .map((line) => ({ ...line, quantity: line.quantity - taken(line) }))
        .filter((line) => line.quantity > 0);
      if (left.length > 0) sale.items = left;
      else sale.status = kind === "cancel" ? "cancelled" : "returned";
      return { reference: `RF-${1000 + ledger.push({ action: kind, order: order.number })}` };
    },
  },
  handoff: () => ({ reference: `T-${1000 + ledger.push({ action: "handoff", order: null })}` }),
};
