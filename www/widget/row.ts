import { fill, html } from "../elements/dom.js";
import type { Bubble } from "./bubble.js";
import { icon, iconButton } from "./buttons.js";
import { type CardContext, findings, noteParts } from "./cards.js";
import { ICONS } from "./icons.js";
import { Markdown } from "./markdown.js";

export type Rating = "up" | "down";

export interface RowContext extends CardContext {
  ratingOf(message: string): Rating | undefined;
  rate(message: string, rating: Rating): void;
}

const COPIED_MS = 1500;

/** One message, with its cards and buttons. */
export class Row {
  readonly #article = html("div", { role: "article", dir: "auto" });
  readonly element = html("div", { class: "row" }, this.#article);
  readonly #markdown = new Markdown(this.#article);
  #drawn = "";

  /** The article stays the same element, so that a selection and a screen reader's place survive. */
  show(bubble: Bubble, context: RowContext): void {
    const wanted = JSON.stringify(bubble);
    if (wanted === this.#drawn) return;
    this.#drawn = wanted;
    const [{ words, links }, { note, state, isShopper }, article] = [context, bubble, this.#article];
    const kind = isShopper ? "shopper" : note ? "card" : "assistant";
    article.className = `${kind} ${state ?? ""}`;
    article.setAttribute("part", `message ${kind}`);
    article.setAttribute("aria-label", isShopper ? words.you : words.assistant);
    if (state === "writing") article.setAttribute("aria-busy", "true");
    else article.removeAttribute("aria-busy");
    // A card runs as the page does, and a message as its own words do.
    if (note) article.removeAttribute("dir");
    if (note) fill(article, ...noteParts(bubble, note, context));
    else if (isShopper) fill(article, bubble.text);
    else this.#markdown.show(bubble.text.trim() || "…", links);

    while (article.nextSibling) article.nextSibling.remove();
    const label =
      (state === "unsent" || state === "stopped" || state === "cut") &&
      html("p", { class: `label ${state}` }, words[state]);
    const actions = kind === "assistant" && (!state || state === "cut") && this.#actions(bubble, context);
    this.element.append(...html("div", {}, ...findings(bubble, context), label, actions).childNodes);
  }

  #actions({ id, text }: Bubble, { words, ratingOf, rate }: RowContext): HTMLElement {
    const copy = iconButton(words.copy, ICONS.copy, async () => {
      const isCopied = await navigator.clipboard?.writeText(text).then(
        () => true,
        () => false,
      );
      // A page that is not on https has no clipboard, so the text is selected for the shopper to copy.
      if (!isCopied) return getSelection()?.selectAllChildren(this.#article);
      fill(copy, icon(ICONS.check));
      setTimeout(() => fill(copy, icon(ICONS.copy)), COPIED_MS);
    });
    const thumb = (rating: Rating, label: string) => {
      const made = iconButton(label, ICONS[rating], () => {
        if (made.ariaPressed !== "true") rate(id, rating);
        for (const each of thumbs) each.setAttribute("aria-pressed", `${each === made}`);
      });
      made.setAttribute("aria-pressed", `${ratingOf(id) === rating}`);
      return made;
    };
    const thumbs: HTMLElement[] = [thumb("up", words.helpful), thumb("down", words.unhelpful)];
    return html("div", { class: "actions", part: "actions" }, copy, ...thumbs);
  }
}
