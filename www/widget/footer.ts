// What comes after the last message: the agent's activity, an offer, a form, or a failure.

import { type Child, fill, html } from "../elements/dom.js";
import type { Bubble } from "./bubble.js";
import { button } from "./buttons.js";
import { handOffForm, lookUpForm } from "./forms.js";
import type { Failure, View } from "./native.js";
import type { Session } from "./session.js";
import type { Strings } from "./strings/en.js";
import { hasStrings, loadStrings, stringsFor, writtenIn } from "./strings/index.js";
import { format, languageOf } from "./strings/launcher.js";
import { referenceOf, troubleOf } from "./troubles.js";
import type { Host } from "./types.js";

const ACTIVITIES: Record<string, keyof Strings> = {
  search_products: "searchingProducts",
  search_articles: "searchingArticles",
  get_order: "checkingOrder",
  list_orders: "checkingOrder",
  cancel_order: "checkingOrder",
  return_items: "checkingOrder",
  applying: "applying",
};

const SUGGESTIONS = [
  ["list_orders", "suggestOrder"],
  ["search_products", "suggestProducts"],
  ["search_articles", "suggestPolicy"],
] as const;

export interface FooterOwner {
  host: Host;
  session: Session;
  words: Strings;
  send(text: string): Promise<void>;
  focus(): void;
  attempt(work: Promise<unknown> | undefined): void;
}

export class Footer {
  readonly #status = html("div");
  readonly #form = html("div");
  readonly element = html("div", {}, this.#status, this.#form);
  #drawn = "";
  /** The reply whose offer of a form has been made. */
  #offered: string | undefined;

  constructor(readonly owner: FooterOwner) {}

  get canHandOff(): boolean {
    return Boolean(this.owner.session.identity?.tools.includes("offer_handoff"));
  }

  clear(): void {
    [this.#drawn, this.#offered] = ["", undefined];
    fill(this.#status);
    fill(this.#form);
  }

  /** `recent` ends with the last bubble. */
  show(view: View, recent: Bubble[]): void {
    const last = recent.at(-1);
    if (this.#offered && this.#offered !== last?.id) this.clear();
    if (last?.offer === "lookup" && this.owner.session.isGuest && this.#offered !== last.id) {
      this.#offered = last.id;
      const lookUp = async (number: string, email: string) =>
        (await this.owner.session.opened()).act("lookUp", number, email);
      fill(
        this.#form,
        lookUpForm(this.owner.words, () => this.#close(), lookUp),
      );
    }
    const isWriting = recent.some(({ state }) => state === "writing");
    const language = this.#otherLanguage(recent);
    const wanted = JSON.stringify([view, last?.id, isWriting, language, this.#form.hasChildNodes()]);
    if (wanted === this.#drawn) return;
    this.#drawn = wanted;
    if (this.#status.matches(":focus-within")) this.owner.focus();
    if (view.failure) fill(this.#status, this.#failure(view.failure, language));
    else if (view.activity)
      fill(this.#status, !isWriting && view.activity !== "offline" && this.#activity(view.activity));
    else fill(this.#status, !view.isOpening && !this.#form.hasChildNodes() && this.#offers(last));
  }

  openHandOff(): void {
    const { session, words } = this.owner;
    const handOff = async (email: string, message: string) => {
      const { ticket, isOld } = await (await session.opened()).act("handOff", email, message);
      session.noteActivity();
      if (!isOld) this.owner.host.emit("handoff", { reference: ticket.reference });
    };
    fill(
      this.#form,
      handOffForm(words, () => this.#close(), session.isGuest, handOff),
    );
    this.#form.querySelector<HTMLElement>("input, textarea")?.focus();
    session.listener.changed();
  }

  #close(): void {
    fill(this.#form);
    this.owner.focus();
    this.owner.session.listener.changed();
  }

  #activity(activity: string): HTMLElement {
    const dots = html("span", { "aria-hidden": "true" }, html("i"), html("i"), html("i"));
    return html(
      "p",
      { class: "activity", part: "activity" },
      dots,
      this.owner.words[ACTIVITIES[activity] ?? "thinking"] ?? "",
    );
  }

  #handOffButton(words: Strings): Child {
    return this.canHandOff && button({ class: "secondary" }, () => this.openHandOff(), words.person);
  }

  #offers(last: Bubble | undefined): Child {
    const { host, session, words, send, attempt } = this.owner;
    const needsPerson =
      last?.offer === "handoff" ||
      last?.note?.refused !== undefined ||
      last?.note?.repeats ||
      last?.note?.card?.cause === "unknown";
    if (last) return Boolean(needsPerson) && html("div", { class: "offers" }, this.#handOffButton(words));
    const usual = SUGGESTIONS.filter(([tool]) => session.identity?.tools.includes(tool)).map(([, key]) => words[key]);
    const questions = Array.isArray(host.suggestions) ? host.suggestions.map(String) : usual;
    const ask = (question: string) =>
      button({ class: "secondary", part: "suggestion" }, () => attempt(send(question)), question);
    return html("div", { class: "offers suggestions" }, ...questions.map(ask));
  }

  /** The one that the shopper last wrote in, if it is not the page's. Its words are fetched while there is a network. */
  #otherLanguage(recent: Bubble[]): string | undefined {
    const { host, session } = this.owner;
    const written = writtenIn(recent.findLast(({ isShopper }) => isShopper)?.text ?? "");
    if (!written || written === languageOf(host.locale)) return undefined;
    if (hasStrings(written)) return written;
    void loadStrings(written).then((haveCome) => haveCome && session.listener.changed());
    return undefined;
  }

  /** It stands in for a reply, so it is in the language that the shopper wrote in. */
  #failure(failure: Failure, language: string | undefined): HTMLElement {
    const { session } = this.owner;
    const words = language ? stringsFor(language, undefined) : this.owner.words;
    const [trouble, reference] = [troubleOf(failure), referenceOf(failure)];
    const again =
      trouble === "outdated"
        ? button({ class: "primary" }, () => location.reload(), words.reload)
        : button({ class: "primary" }, () => session.desk?.ask("retry"), words.retry);
    return html(
      "div",
      { class: "card failure", part: "card failure", role: "alert", lang: language },
      html("p", {}, words[trouble]),
      reference && html("p", { class: "quiet" }, format(words.reference, { reference })),
      html("div", { class: "buttons" }, this.#handOffButton(words), again),
    );
  }
}
