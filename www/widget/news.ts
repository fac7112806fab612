// Tells the page and the screen reader of what is new, once each.

import { html } from "../elements/dom.js";
import type { Bubble } from "./bubble.js";
import { inBrowser } from "./kept.js";
import type { View } from "./native.js";
import { plainText, spoken } from "./plain.js";
import type { Session } from "./session.js";
import type { Strings } from "./strings/en.js";
import type { Host } from "./types.js";

/** Another device can bring thousands at once. */
const MAX_EVENTS = 20;
const ANNOUNCED_MS = 5000;

export class News {
  /** It stands outside the panel, which may be hidden. */
  readonly region = html("div", { class: "unseen", "aria-live": "polite" });
  #saved: number | undefined;
  #seen: number | undefined;
  #unread = 0;
  #trouble = "";

  constructor(readonly read: (start: number, end: number) => Bubble[]) {}

  /** What another conversation holds already is not news. */
  clear(): void {
    this.#saved = this.#seen = undefined;
    this.region.replaceChildren();
  }

  tell(host: Host, session: Session, view: View, words: Strings, isRead: boolean): void {
    const trouble =
      view.failure ??
      session.trouble ??
      (view.unsaved ? { code: view.unsaved, message: "The chat is in memory only." } : undefined);
    if (trouble && trouble.code !== this.#trouble) host.emit("error", trouble);
    this.#trouble = trouble?.code ?? "";
    const { saved = 0, total = 0, replies = 0, conversation } = view;
    if (view.isOpening) {
      this.#count(host, 0);
      return;
    }

    const fresh =
      saved > (this.#saved ?? saved) ? this.read(Math.max(this.#saved ?? 0, saved - MAX_EVENTS), saved) : [];
    this.#saved = saved;
    for (const bubble of fresh)
      host.emit("message", {
        id: bubble.id,
        from: bubble.isShopper ? "shopper" : "assistant",
        text: plainText(bubble, words),
      });
    const reply = fresh.findLast(({ isShopper }) => !isShopper);
    if (reply && isRead) {
      const said = html("p", {}, spoken(reply, words));
      this.region.append(said);
      setTimeout(() => said.remove(), ANNOUNCED_MS);
    }

    const key = `seen:${conversation}`;
    const stored = session.kept?.get<[number]>(key)?.[0];
    this.#seen = isRead ? replies : (stored ?? this.#seen ?? replies);
    if (stored !== this.#seen && total > 0) session.kept?.set(key, [this.#seen]);
    this.#count(host, Math.max(replies - this.#seen, 0));
    // The next page loads the chat unasked if there is something to finish or to tell.
    inBrowser(session.endpoint).set(`isDue:${session.name}`, view.isBusy || total > saved || this.#unread > 0);
  }

  #count(host: Host, count: number): void {
    host.showUnread(count);
    if (count !== this.#unread) host.emit("unread", { count });
    this.#unread = count;
  }
}
