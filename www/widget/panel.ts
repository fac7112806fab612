// The open chat: it joins the session's desk to the parts that draw it.
import { ready } from "../api/wasm.js";
import { download, html, sheetOf } from "../elements/dom.js";
import { sleep } from "../server/time.js";
import type { Bubble } from "./bubble.js";
import { iconButton } from "./buttons.js";
import { Composer } from "./composer.js";
import { ConversationList } from "./conversations.js";
import { deleteConversation, forget, signOut } from "./erasing.js";
import { Footer } from "./footer.js";
import { Frame } from "./frame.js";
import { ICONS } from "./icons.js";
import { inBrowser } from "./kept.js";
import { warmUp } from "./lexer.js";
import { Links } from "./links.js";
import messagesCss from "./messages.css";
import type { Failure, View } from "./native.js";
import { News } from "./news.js";
import { Notice } from "./notice.js";
import panelCss from "./panel.css";
import { asDocument } from "./plain.js";
import { Redraws } from "./redraws.js";
import type { Rating, RowContext } from "./row.js";
import { Session } from "./session.js";
import type { Strings } from "./strings/en.js";
import { hasStrings, loadStrings, stringsFor } from "./strings/index.js";
import { Transcript } from "./transcript.js";
import type { Host } from "./types.js";

const sheet = sheetOf(panelCss + messagesCss);
const RECENT_BUBBLES = 4;
const STRINGS_MS = 3000;

export { ready };

/** A panel that opened at once would show English first. */
export const waitForStrings = (locale: string) =>
  hasStrings(locale) || Promise.race([loadStrings(locale), sleep(STRINGS_MS)]);

export class Panel {
  session!: Session;
  words!: Strings;
  readonly #ended = new AbortController();
  readonly #greeting = html("p", { class: "assistant greeting", part: "greeting", dir: "auto" });
  readonly #notice = new Notice();
  readonly #latest = iconButton("", ICONS.latest, () => [this.#transcript.scrollToEnd(), this.focus()]);
  readonly #footer = new Footer(this);
  readonly #transcript: Transcript = new Transcript(
    (start, end) => this.#page(start, end),
    (isFollowing) => this.#latest.toggleAttribute("hidden", isFollowing),
    this.#greeting,
    this.#footer.element,
  );
  readonly #composer = new Composer(
    () => this.session,
    (text) => this.#reported(this.send(text)),
    () => this.attempt(this.session.desk?.act("stop")),
  );
  readonly #list = new ConversationList({
    open: (id) => this.attempt(this.session.desk?.act("switch", id).then(() => this.#showList(false))),
    delete: (id) => this.attempt(deleteConversation(this.session, id)),
    download: () => this.#download(),
    forget: () => this.attempt(this.forget().finally(() => this.#showList(false))),
  });
  readonly #news = new News((start, end) => this.#page(start, end)[0]);
  readonly #chat = html(
    "div",
    { class: "chat" },
    html("div", { class: "view" }, this.#transcript.scroller, this.#latest),
    this.#notice.element,
    this.#composer.element,
  );
  readonly #frame = new Frame(
    () => this.host,
    {
      list: (isListing) => this.#showList(isListing),
      handOff: () => [this.#footer.openHandOff(), this.#transcript.scrollToEnd()],
    },
    this.#ended.signal,
    this.#chat,
    this.#list.element,
  );
  readonly #redraws = new Redraws(
    {
      all: () => this.#draw(),
      reply: () => this.#transcript.grow(this.#view.saved ?? 0),
      failed: (error) => {
        console.error("threadkeep: the chat could not be drawn.", error);
        this.host.emit("error", { code: "INTERNAL_ERROR", message: `${error}` });
      },
    },
    this.#ended.signal,
  );
  #view: View = { isOpening: true };

  constructor(public host: Host) {
    const { signal } = this.#ended;
    setTimeout(warmUp);
    this.#latest.classList.add("latest");
    // The shopper comes back from the page, where they may have signed in or out.
    this.#frame.element.addEventListener("focusin", ({ relatedTarget }) => {
      if (!this.#frame.element.contains(relatedTarget as Node | null)) void this.session.resume(false);
    });
    const languages = new MutationObserver(() => this.configure());
    languages.observe(document.documentElement, { attributeFilter: ["lang"] });
    signal.addEventListener("abort", () => languages.disconnect());
    // Another tab may have read what is unread here.
    for (const type of ["storage", "visibilitychange"]) addEventListener(type, this.#redraws.all, { signal });
  }

  /** A framework may replace the element. The panel then moves into the new one. */
  mount(host: Host, root: ShadowRoot): void {
    this.host = host;
    if (!root.adoptedStyleSheets.includes(sheet)) root.adoptedStyleSheets = [...root.adoptedStyleSheets, sheet];
    root.append(this.#frame.element, this.#news.region);
    this.configure();
  }

  /** Takes in the element's attributes and properties. */
  configure(): void {
    const { host } = this;
    if (this.session?.endpoint !== host.url || this.session.name !== (host.thread ?? "")) {
      const wasActive = Boolean(this.session);
      this.session?.close();
      this.session = new Session(() => this.host, { changed: this.#redraws.all, appended: this.#redraws.reply });
      if (wasActive) void this.session.check();
    }
    this.session.desk?.ask("setLocale", host.locale);
    this.#frame.fit();
    const words = stringsFor(host.locale, host.strings);
    if (JSON.stringify(words) !== JSON.stringify(this.words)) this.#relabel(words);
    if (!hasStrings(host.locale))
      void loadStrings(host.locale).then((haveCome) => haveCome && !this.#ended.signal.aborted && this.configure());
    this.#draw();
  }

  show(isOpen: boolean): void {
    // In a single-page shop, someone else may have signed in while the panel was closed.
    if (isOpen) void this.session.resume(this.#frame.element.hidden as boolean);
    else if (!this.session.desk) void this.session.check();
    this.#frame.element.hidden = !isOpen;
    this.#draw();
    this.#transcript.scrollToEnd();
  }

  focus = (): void => (this.#chat.hidden ? this.#list.focus() : this.#composer.focus());

  prefill(text: string): void {
    this.#showList(false);
    this.#composer.prefill(text);
  }

  send = async (text: string): Promise<void> => {
    const { session, host } = this;
    const context = typeof host.context === "object" ? JSON.stringify(host.context) : (host.context ?? "");
    inBrowser(session.endpoint).set(`isDue:${session.name}`, true);
    await (await session.opened()).act("send", text, `${context}`);
    session.noteActivity();
    this.#transcript.scrollToEnd();
  };

  forget = (): Promise<void> => forget(this.session);

  signOut = (): Promise<void> => signOut(this.session);

  /** Does what the shopper asked for, and tells them if it fails. */
  attempt = (work: Promise<unknown> | undefined): void => void this.#reported(work).catch(() => {});

  close(): void {
    this.#ended.abort();
    this.session.close();
    this.#frame.element.remove();
  }

  #relabel(words: Strings): void {
    this.words = words;
    this.#greeting.textContent = words.greeting;
    this.#composer.relabel(words);
    this.#latest.title = words.latest;
    const labelled = [
      [this.#latest, words.latest],
      [this.#transcript.scroller, words.history],
      [this.#transcript.log, words.transcript],
    ] as const;
    for (const [part, label] of labelled) part.setAttribute("aria-label", label);
    this.#transcript.clear();
    this.#footer.clear();
  }

  async #reported(work: Promise<unknown> | undefined): Promise<void> {
    this.#notice.complaint = undefined;
    try {
      await work;
    } catch (error) {
      const { code = "INTERNAL_ERROR", message } = error as Failure;
      // The session's own trouble is shown for as long as it lasts.
      if (code !== this.session.trouble?.code) {
        this.#notice.complaint = { code, message };
        this.host.emit("error", this.#notice.complaint);
      }
      throw error;
    } finally {
      this.#redraws.all();
    }
  }

  #context(given: string[]): RowContext {
    const { host, session, words } = this;
    const hosts = [location.host, new URL(host.url).host, ...(host.hosts?.toLowerCase().split(/[\s,]+/) ?? [])];
    const ratings = () => session.kept?.get<Record<string, Rating>>(`ratings:${this.#view.conversation}`);
    return {
      words,
      links: new Links(hosts, given),
      answer: (card, isConfirmed) => {
        this.attempt(session.desk?.act("answer", card, isConfirmed));
        // On a touch screen, the text box would bring up the keyboard.
        if (matchMedia("(hover: hover)").matches) this.focus();
        else this.#transcript.scroller.focus();
      },
      ratingOf: (id) => ratings()?.[id],
      rate: (id, rating) => {
        session.kept?.set(`ratings:${this.#view.conversation}`, { ...ratings(), [id]: rating });
        this.host.emit("feedback", { id, rating });
        this.attempt(session.desk?.act("rate", id, rating));
      },
    };
  }

  #page(start: number, end: number): [Bubble[], RowContext] {
    const page = this.session.sureDesk?.ask("page", start, end);
    return [page?.bubbles ?? [], this.#context(page?.links ?? [])];
  }

  #draw(): void {
    const { host, session, words } = this;
    const view = session.sureDesk?.ask("view") ?? { isOpening: true };
    const { total = 0, activity, conversation } = view;
    const isOther = conversation !== this.#view.conversation;
    this.#view = view;
    if (isOther) {
      for (const part of [this.#transcript, this.#footer, this.#news]) part.clear();
      host.emit("conversation", { id: conversation });
    }
    const [isOpen, isListing] = [!this.#frame.element.hidden, this.#chat.hidden as boolean];
    this.#frame.show(words, { isListing, canHandOff: this.#footer.canHandOff });
    this.#composer.show(Boolean(activity) && activity !== "applying");
    this.#notice.show(session, view, words);
    if (isListing) this.#list.show(session.sureDesk?.ask("conversations") ?? [], conversation, words, host.locale);
    this.#footer.show(view, this.#page(Math.max(total - RECENT_BUBBLES, 0), total)[0]);
    this.#transcript.show(total);
    this.#news.tell(host, session, view, words, isOpen && !document.hidden);
  }

  #showList(isListing: boolean): void {
    [this.#chat.hidden, this.#list.element.hidden] = [isListing, !isListing];
    this.#draw();
    this.#transcript.scrollToEnd();
    this.focus();
  }

  #download(): void {
    const [bubbles] = this.#page(0, this.#view.total ?? 0);
    download("conversation.txt", asDocument(bubbles, this.words), "text/plain;charset=utf-8");
  }
}
