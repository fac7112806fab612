import type { Translated } from "./words.js";

export interface HelpPage {
  slug: string;
  keywords: string;
  words: Translated<[title: string, text: string]>;
}

export const HELP: HelpPage[] = [
  {
    slug: "shipping",
    keywords: "ship shipping delivery deliver postage 送料 配送 giao chuyển",
    words: {
      en: ["Shipping", "Shipping is **free** above $75, and $6 otherwise. Most orders arrive within five days."],
      ja: ["配送について", "75ドル以上のご注文で、送料は**「無料」**です。それ以外は6ドルで、通常5日以内に届きます。"],
      vi: [
        "Giao hàng",
        "Đơn trên 75 đô la được giao **miễn phí**, còn lại là 6 đô la. Hàng thường đến trong năm ngày.",
      ],
    },
  },
  {
    slug: "returns",
    keywords: "return refund exchange cancel cancellation 返品 返金 キャンセル trả hoàn hủy",
    words: {
      en: [
        "Returns",
        "You can return anything unused within 30 days of delivery, for a full refund. An order can be cancelled until it ships.",
      ],
      ja: [
        "返品について",
        "未使用の商品は、お届けから30日以内なら全額を返金します。発送前のご注文はキャンセルできます。",
      ],
      vi: [
        "Trả hàng",
        "Bạn có thể trả hàng chưa dùng trong 30 ngày để được hoàn đủ tiền. Đơn chưa gửi đi thì có thể hủy.",
      ],
    },
  },
  {
    slug: "payment",
    keywords: "pay payment card paypal 支払 カード toán thẻ",
    words: {
      en: [
        "Payment",
        "We take the usual cards, and charge yours when the order ships. We never ask for its number in a chat.",
      ],
      ja: [
        "お支払いについて",
        "主要なカードをご利用いただけます。ご請求は発送時です。チャットで番号を伺うことはありません。",
      ],
      vi: [
        "Thanh toán",
        "Chúng tôi nhận các loại thẻ thông dụng và thu tiền khi gửi hàng. Chúng tôi không bao giờ hỏi số thẻ.",
      ],
    },
  },
];
