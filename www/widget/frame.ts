// The panel's box: its header, its theme, and how it meets the keyboard and a phone's screen.

import { type Child, fill, html } from "../elements/dom.js";
import { iconButton } from "./buttons.js";
import { isComposing } from "./composer.js";
import { ICONS } from "./icons.js";
import type { Strings } from "./strings/en.js";
import type { Host } from "./types.js";

const phone = matchMedia("(max-width: 480px), (max-height: 480px)");
const dark = matchMedia("(prefers-color-scheme: dark)");

export interface HeaderState {
  isListing: boolean;
  canHandOff: boolean;
}

export class Frame {
  readonly #header = html("div", { class: "header", part: "header" });
  readonly element: HTMLElement;
  #drawn = "";

  constructor(
    readonly host: () => Host,
    readonly actions: { list(isListing: boolean): void; handOff(): void },
    signal: AbortSignal,
    ...content: Child[]
  ) {
    this.element = html("div", { class: "panel", part: "panel", hidden: "" }, this.#header, ...content);
    this.element.addEventListener("keydown", (event) => this.#key(event));
    // The page sees only the element as their target, and would take typing for its own shortcuts.
    for (const type of ["keydown", "keyup", "keypress"])
      this.element.addEventListener(type, (event) => event.stopPropagation());
    this.element.addEventListener("click", ({ target }) => {
      // On a phone, the panel would cover the page that the link leads to.
      if (this.#isFullScreen && (target as Element).closest("a:not([target])")) void host().close();
    });
    for (const query of [phone, dark]) query.addEventListener("change", () => this.fit(), { signal });
    for (const type of ["resize", "scroll"]) visualViewport?.addEventListener(type, () => this.fit(), { signal });
  }

  get #isInline(): boolean {
    return this.host().hasAttribute("inline");
  }

  get #isFullScreen(): boolean {
    return phone.matches && !this.#isInline;
  }

  fit(): void {
    const { element: panel } = this;
    const { theme, locale } = this.host();
    panel.lang = locale;
    panel.classList.toggle("dark", theme === "dark" || (theme !== "light" && dark.matches));
    panel.classList.toggle("full", this.#isFullScreen);
    panel.classList.toggle("inline", this.#isInline);
    panel.setAttribute("role", this.#isInline ? "region" : "dialog");
    if (this.#isFullScreen) panel.setAttribute("aria-modal", "true");
    else panel.removeAttribute("aria-modal");
    // A phone's keyboard covers the layout viewport without shrinking it.
    const view = this.#isFullScreen && visualViewport?.scale === 1 ? visualViewport : undefined;
    [panel.style.top, panel.style.height] = view ? [`${view.offsetTop}px`, `${view.height}px`] : ["", ""];
  }

  show(words: Strings, { isListing, canHandOff }: HeaderState): void {
    const heading = this.host().heading ?? words.heading;
    const wanted = JSON.stringify([words, heading, isListing, canHandOff, this.#isInline]);
    if (wanted === this.#drawn) return;
    this.#drawn = wanted;
    const hadFocus = this.#header.matches(":focus-within");
    this.element.setAttribute("aria-label", heading);
    fill(
      this.#header,
      iconButton(isListing ? words.back : words.conversations, isListing ? ICONS.back : ICONS.list, () =>
        this.actions.list(!isListing),
      ),
      html("div", {}, html("h2", {}, isListing ? words.conversations : heading), html("p", {}, words.disclosure)),
      canHandOff && !isListing && iconButton(words.person, ICONS.person, this.actions.handOff),
      !this.#isInline && iconButton(words.closeChat, ICONS.close, () => this.host().close()),
    );
    if (hadFocus) this.#header.querySelector("button")?.focus();
  }

  #key(event: KeyboardEvent): void {
    if (event.key === "Escape" && !isComposing(event)) void this.host().close();
    if (event.key !== "Tab" || !this.#isFullScreen) return;
    const all = this.element.querySelectorAll<HTMLElement>("button, a, input, textarea, [tabindex]");
    const stops = [...all].filter((stop) => stop.offsetParent);
    if (event.shiftKey) stops.reverse();
    if (event.target !== stops.at(-1)) return;
    event.preventDefault();
    stops[0]?.focus();
  }
}
