import { fill, html } from "../elements/dom.js";
import { button, icon, iconButton } from "./buttons.js";
import { ICONS } from "./icons.js";
import type { Entry } from "./native.js";
import type { Strings } from "./strings/en.js";

export interface ListActions {
  /** Without an id, starts a new conversation. */
  open(id?: string): void;
  delete(id: string): void;
  download(): void;
  forget(): void;
}

/** The list of a visitor's conversations. */
export class ConversationList {
  readonly element = html("div", { class: "list", part: "conversations", hidden: "" });
  #drawn = "";

  constructor(readonly actions: ListActions) {}

  show(entries: Entry[], current: string | undefined, words: Strings, locale: string): void {
    const wanted = JSON.stringify([entries, current, words, locale]);
    if (wanted === this.#drawn) return;
    this.#drawn = wanted;
    const { actions } = this;
    const dates = new Intl.DateTimeFormat(locale, { dateStyle: "medium", timeStyle: "short" });

    /** Puts a question in the place of `box`'s content, until it is answered. */
    const ask = (box: HTMLElement, question: string, act: () => void) => {
      const before = [...box.children];
      const restore = () => {
        box.replaceChildren(...before);
        box.querySelector<HTMLElement>("button:last-child")?.focus();
      };
      const keep = button({ class: "secondary" }, restore, words.keep);
      const agree = button({ class: "primary danger" }, () => [restore(), act()], words.deleteForGood);
      const buttons = html("div", { class: "buttons" }, keep, agree);
      fill(
        box,
        html("div", { class: "question", role: "group", "aria-label": question }, html("p", {}, question), buttons),
      );
      keep.focus();
    };
    const row = ({ id, title, updated }: Entry) => {
      const name = title || words.transcript;
      const when = html("small", {}, updated && updated < 8e15 ? dates.format(updated) : "");
      const label = html("b", { dir: "auto" }, name);
      const open = button({ class: "entry", "aria-current": `${id === current}` }, () => actions.open(id), label, when);
      const item: HTMLElement = html(
        "li",
        {},
        open,
        iconButton(`${words.delete}: ${name}`, ICONS.delete, () =>
          ask(item, words.askDelete, () => actions.delete(id)),
        ),
      );
      return item;
    };
    const tools: HTMLElement = html(
      "div",
      { class: "tools" },
      entries.some(({ id }) => id === current) &&
        button({ class: "link" }, actions.download, icon(ICONS.download), words.download),
      button({ class: "link" }, () => ask(tools, words.askForget, actions.forget), icon(ICONS.delete), words.forget),
    );
    const hadFocus = this.element.matches(":focus-within");
    fill(
      this.element,
      button({ class: "primary" }, () => actions.open(), words.newConversation),
      entries.length > 0 ? html("ul", {}, ...entries.map(row)) : html("p", { class: "none" }, words.noConversations),
      tools,
    );
    if (hadFocus) this.focus();
  }

  focus(): void {
    this.element.querySelector("button")?.focus();
  }
}
