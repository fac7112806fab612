// What the demo model says.
import type { ShownOrder } from "../widget/bubble.js";
import type { Translated } from "./words.js";

const contents = ({ items = [] }: ShownOrder, and: string) =>
  items.map(({ name, quantity }) => `${quantity} × ${name}`).join(and);

const en = {
  usual: "I can help you find a product, check on an order, or cancel or return one. Try “Do you sell tents?”",
  welcome: "You're welcome! Is there anything else that I can help with?",
  found: "Here is what I found:",
  soldOut: "sold out",
  noProducts: "I couldn't find anything like that. We sell packs, jackets, tents, lanterns, mugs and bottles.",
  noOrders: "You have no orders yet.",
  noneFits: "None of your orders can be changed in that way just now.",
  which: (numbers: string[]) => `Which order do you mean: ${numbers.join(" or ")}?`,
  missing: (number: string) => `I couldn't find an order ${number} on your account. Could you check the number?`,
  lookUp: "You are not signed in, so please give the order's number and e-mail address in this form.",
  person: "A member of our team can help with that. Use the button below to reach them.",
  failed: "I couldn't do that just now. Please try again shortly.",
  source: (link: string) => `There is more under ${link}.`,
  earlier: (numbers: string[]) => `Earlier, we talked about ${numbers.join(" and ")}.`,
  order(order: ShownOrder) {
    const { number, status, expectedOn, deliveredOn, items } = order;
    const news = deliveredOn
      ? `was delivered on ${deliveredOn}`
      : `is ${status}${expectedOn ? `, and should reach you by ${expectedOn}` : ""}`;
    return `Your order ${number} ${news}.${items ? ` It contains ${contents(order, " and ")}.` : ""}`;
  },
};

export const PHRASES: Translated<typeof en> = {
  en,
  ja: {
    usual: "商品の検索、ご注文の確認、キャンセルや返品をお手伝いします。「テントはありますか」などとお尋ねください。",
    welcome: "どういたしまして。ほかにもお手伝いできることはありますか？",
    found: "こちらの商品が見つかりました。",
    soldOut: "売り切れ",
    noProducts: "該当する商品は見つかりませんでした。",
    noOrders: "ご注文はまだありません。",
    noneFits: "現在、そのお手続きができるご注文はありません。",
    which: (numbers) => `どちらのご注文ですか：${numbers.join("、")}`,
    missing: (number) => `ご注文 ${number} は見つかりませんでした。番号をご確認ください。`,
    lookUp: "ログインされていないため、注文番号とメールアドレスをフォームにご入力ください。",
    person: "担当者が対応いたします。下のボタンからご連絡ください。",
    failed: "ただいま処理できませんでした。しばらくしてからお試しください。",
    source: (link) => `詳しくは${link}をご覧ください。`,
    earlier: (numbers) => `以前は ${numbers.join("、")} についてお話ししました。`,
    order: ({ number, status, expectedOn }) =>
      `ご注文 ${number} は${status}です。${expectedOn ? `${expectedOn}までにお届けする予定です。` : ""}`,
  },
  vi: {
    usual: "Tôi có thể giúp bạn tìm sản phẩm, kiểm tra, hủy hoặc trả đơn hàng. Hãy thử hỏi “Có bán lều không?”",
    welcome: "Không có gì! Tôi có thể giúp gì thêm cho bạn?",
    found: "Tôi tìm thấy những sản phẩm này:",
    soldOut: "hết hàng",
    noProducts: "Tôi không tìm thấy sản phẩm nào như vậy.",
    noOrders: "Bạn chưa có đơn hàng nào.",
    noneFits: "Hiện không có đơn hàng nào thay đổi được theo cách đó.",
    which: (numbers) => `Bạn muốn nói đến đơn nào: ${numbers.join(" hay ")}?`,
    missing: (number) => `Tôi không tìm thấy đơn ${number} trong tài khoản của bạn. Vui lòng kiểm tra lại mã.`,
    lookUp: "Bạn chưa đăng nhập, vui lòng nhập mã đơn hàng và email vào biểu mẫu này.",
    person: "Nhân viên của chúng tôi có thể giúp bạn. Hãy dùng nút bên dưới để liên hệ.",
    failed: "Hiện tôi chưa làm được việc đó. Vui lòng thử lại sau.",
    source: (link) => `Xem thêm tại ${link}.`,
    earlier: (numbers) => `Trước đây chúng ta đã nói về ${numbers.join(" và ")}.`,
    order: ({ number, status, expectedOn }) =>
      `Đơn hàng ${number} của bạn ${status}${expectedOn ? `, dự kiến đến trước ${expectedOn}` : ""}.`,
  },
};
