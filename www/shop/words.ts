export type Language = "en" | "ja" | "vi";

export type Translated<T = string> = Record<Language, T>;

export const languageOf = (locale: string): Language =>
  (["ja", "vi"] as const).find((each) => locale.startsWith(each)) ?? "en";

/** How many of the space-separated `keywords` the text has. An English one counts as a whole word, or its plural. */
export function countOf(keywords: string, text: string): number {
  const lower = text.toLowerCase();
  const words = new Set(lower.match(/[a-z]+/g)?.flatMap((word) => [word, word.replace(/s$/, "")]));
  return keywords.split(" ").filter((word) => (/^[a-z]+$/.test(word) ? words.has(word) : lower.includes(word))).length;
}

/** Those that match, the best first. */
export function matching<T>(all: T[], keywordsOf: (each: T) => string, text: string): T[] {
  const score = (each: T) => countOf(keywordsOf(each), text);
  return all.filter(score).sort((a, b) => score(b) - score(a));
}
