// English comes with the panel. Another language is fetched when it is wanted, and English stands in until then.
import { en, type PanelStrings, type Strings } from "./en.js";
import { LAUNCHER, type Language, languageOf } from "./launcher.js";

const FETCH_AGAIN_MS = 10_000;
const SOURCES: Record<Language, () => Promise<PanelStrings>> = {
  en: async () => en,
  ja: async () => (await import("./ja.js")).ja,
  vi: async () => (await import("./vi.js")).vi,
};

const loaded = new Map<Language, PanelStrings>([["en", en]]);
const attempts = new Map<Language, Promise<unknown>>();

export const hasStrings = (locale: string) => loaded.has(languageOf(locale));

/** Says whether they have come. */
export async function loadStrings(locale: string): Promise<boolean> {
  const language = languageOf(locale);
  const attempt =
    attempts.get(language) ??
    SOURCES[language]().then(
      (words) => loaded.set(language, words),
      () => setTimeout(() => attempts.delete(language), FETCH_AGAIN_MS),
    );
  attempts.set(language, attempt);
  await attempt;
  return loaded.has(language);
}

export function stringsFor(locale: string, own: Partial<Strings> | undefined): Strings {
  const given = Object.entries(own ?? {}).filter(([, words]) => typeof words === "string");
  const language = languageOf(locale);
  return { ...LAUNCHER[language], ...(loaded.get(language) ?? en), ...Object.fromEntries(given) };
}

/** The language that a text's letters give away, if they do. */
export function writtenIn(text: string): "ja" | "vi" | undefined {
  if (/[\p{Script=Hiragana}\p{Script=Katakana}]/u.test(text)) return "ja";
  return /[ơưđ\u1ea0-\u1ef9]|tôi|không|hàng|nhiêu|chào/i.test(text.normalize()) ? "vi" : undefined;
}
