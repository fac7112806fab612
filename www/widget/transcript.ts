import { element } from "./dom.js";
import type { Bubble } from "./session.js";

/** How near the end counts as being at it, in pixels. */
const SLACK = 40;

export class Transcript {
  readonly log = element("div", { role: "log", class: "log", "aria-label": "Conversation" });
  readonly #articles = new Map<string, HTMLElement>();

  constructor(readonly scroller: HTMLElement) {}

  /** Keeps the newest text in view, unless the shopper has scrolled up. */
  following(change: () => void): void {
    const { scrollHeight, scrollTop, clientHeight } = this.scroller;
    change();
    if (scrollHeight - scrollTop - clientHeight < SLACK) this.scrollToEnd();
  }

  scrollToEnd(): void {
    this.scroller.scrollTop = this.scroller.scrollHeight;
  }

  /** A message keeps its element, so that a selection in it and a screen reader's place survive. */
  show(bubbles: Bubble[]): void {
    const wanted = new Set(bubbles.map(([id]) => id));
    for (const [id, article] of this.#articles) {
      if (wanted.has(id)) continue;
      article.remove();
      this.#articles.delete(id);
    }
    let next = this.log.firstElementChild;
    for (const [id, isShopper, text, isPending] of bubbles) {
      const article =
        this.#articles.get(id) ??
        element("div", { role: "article", part: "message", dir: "auto", class: isShopper ? "shopper" : "assistant" });
      this.#articles.set(id, article);
      if (article.textContent !== text) article.textContent = text;
      article.classList.toggle("waiting", isShopper && isPending);
      if (isPending && !isShopper) article.setAttribute("aria-busy", "true");
      else article.removeAttribute("aria-busy");
      if (article === next) next = article.nextElementSibling;
      else this.log.insertBefore(article, next);
    }
  }

  append(id: string, text: string): void {
    (this.#articles.get(id)?.firstChild as Text | null | undefined)?.appendData(text);
  }
}
