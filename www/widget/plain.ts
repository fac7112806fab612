// Bubbles in words alone, for a screen reader, an event or a file.
import { html } from "../elements/dom.js";
import type { Bubble } from "./bubble.js";
import { noteParts } from "./cards.js";
import { Links } from "./links.js";
import { Markdown } from "./markdown.js";
import type { Strings } from "./strings/en.js";

const links = new Links([], []);

export function plainText(bubble: Bubble, words: Strings): string {
  if (!bubble.note) return bubble.text;
  const card = html("div", {}, ...noteParts(bubble, bubble.note, { words, links, answer: () => {} }));
  return Array.from(card.querySelectorAll("p, li, dt, dd"), (part) => part.textContent).join("\n");
}

/** Without Markdown's marks. */
export function spoken(bubble: Bubble, words: Strings): string {
  if (bubble.note) return plainText(bubble, words);
  const box = html("div");
  new Markdown(box).show(bubble.text, links);
  for (const part of box.querySelectorAll("p, li, h3, td, th")) part.append(" ");
  return box.textContent?.trim() || words.stopped;
}

export const asDocument = (bubbles: Bubble[], words: Strings) =>
  bubbles
    .map((bubble) => `${bubble.isShopper ? words.you : words.assistant}:\n${plainText(bubble, words)}\n`)
    .join("\n");
