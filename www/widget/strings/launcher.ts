// The words that are needed before the panel has loaded.
export const LAUNCHER = {
  en: { openChat: "Open chat", unread: "Unread: {count}" },
  ja: { openChat: "チャットを開く", unread: "未読{count}件" },
  vi: { openChat: "Mở trò chuyện", unread: "{count} tin chưa đọc" },
};

export type Language = keyof typeof LAUNCHER;

export function languageOf(locale: string): Language {
  const language = locale.toLowerCase().split(/[-_]/)[0] ?? "";
  return Object.hasOwn(LAUNCHER, language) ? (language as Language) : "en";
}

export const format = (words: string, values: object) =>
  words.replace(/\{(\w+)\}/g, (_, name: string) => `${Reflect.get(values, name) ?? ""}`);
