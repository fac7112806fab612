import { en, type Strings } from "./en.js";
import { ja } from "./ja.js";
import { languageOf } from "./launcher.js";
import { vi } from "./vi.js";

export function stringsFor(locale: string, own: Partial<Strings> | undefined): Strings {
  const given = Object.entries(own ?? {}).filter(([, words]) => typeof words === "string");
  return { ...{ en, ja, vi }[languageOf(locale)], ...Object.fromEntries(given) };
}

/** The language that a text's letters give away, if they do. */
export function writtenIn(text: string): "ja" | "vi" | undefined {
  if (/[\p{Script=Hiragana}\p{Script=Katakana}]/u.test(text)) return "ja";
  return /[ơưđ\u1ea0-\u1ef9]|tôi|không|hàng|nhiêu|chào/i.test(text.normalize()) ? "vi" : undefined;
}
