// The open chat: it joins the session's desk to the parts that draw it.
import { ready } from "../api/wasm.js";
import type { Bubble } from "./bubble.js";
import { plainText } from "./cards.js";
import { Composer } from "./composer.js";
import { ConversationList } from "./conversations.js";
import { button, element, fill, iconButton, sheetOf } from "./dom.js";
import { Footer } from "./footer.js";
import { Frame } from "./frame.js";
import { ICONS } from "./icons.js";
import { inBrowser } from "./kept.js";
import { Links } from "./links.js";
import { Markdown, warmUp } from "./markdown.js";
import messagesCss from "./messages.css";
import type { Failure, View } from "./native.js";
import { News } from "./news.js";
import panelCss from "./panel.css";
import type { Rating, RowContext } from "./row.js";
import { Session } from "./session.js";
import type { Strings } from "./strings/en.js";
import { stringsFor } from "./strings/index.js";
import { Transcript } from "./transcript.js";
import { troubleOf } from "./troubles.js";
import type { Host } from "./types.js";

const sheet = sheetOf(panelCss + messagesCss);
const RECENT_BUBBLES = 4;

export { ready };

export class Panel {
  session!: Session;
  words!: Strings;
  readonly #ended = new AbortController();
  readonly #greeting = element("p", { class: "assistant greeting", part: "greeting", dir: "auto" });
  readonly #notice = element("div", { class: "notice", part: "notice", role: "status" });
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
    delete: (id) => this.attempt(this.#delete(id)),
    download: () => this.#download(),
    forget: () => this.attempt(this.session.delete(undefined).finally(() => this.#showList(false))),
  });
  readonly #news = new News(
    (start, end) => this.#page(start, end)[0],
    (bubble) => plainText(bubble, this.#context([])),
    (bubble) => this.#spoken(bubble),
  );
  readonly #chat = element(
    "div",
    { class: "chat" },
    element("div", { class: "view" }, this.#transcript.scroller, this.#latest),
    this.#notice,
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
  #view: View = { isOpening: true };
  /** Why the shopper's last action failed. */
  #complaint: Failure | undefined;
  #noticed: string | undefined;
  #due: "view" | "draft" | undefined;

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
    for (const type of ["storage", "visibilitychange"]) addEventListener(type, () => this.#redraw(), { signal });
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
      this.session = new Session(() => this.host, { changed: () => this.#redraw(), appended: () => this.#growDraft() });
      if (wasActive) void this.session.check();
    }
    this.session.desk?.ask("setLocale", host.locale);
    this.#frame.fit();
    const words = stringsFor(host.locale, host.strings);
    if (JSON.stringify(words) !== JSON.stringify(this.words)) {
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
      this.#noticed = undefined;
    }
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

  /** Does what the shopper asked for, and tells them if it fails. */
  attempt = (work: Promise<unknown> | undefined): void => void this.#reported(work).catch(() => {});

  close(): void {
    this.#ended.abort();
    this.session.close();
    this.#frame.element.remove();
  }

  async #reported(work: Promise<unknown> | undefined): Promise<void> {
    this.#complaint = undefined;
    try {
      await work;
    } catch (error) {
      const { code = "INTERNAL_ERROR", message } = error as Failure;
      // The session's own trouble is shown for as long as it lasts.
      if (code !== this.session.trouble?.code) {
        this.#complaint = { code, message };
        this.host.emit("error", this.#complaint);
      }
      throw error;
    } finally {
      this.#redraw();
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
    const page = this.session.isInDoubt ? undefined : this.session.desk?.ask("page", start, end);
    return [page?.bubbles ?? [], this.#context(page?.links ?? [])];
  }

  /** Without Markdown's marks. */
  #spoken(bubble: Bubble): string {
    const [box, context] = [element("div"), { ...this.#context([]), links: new Links([], []) }];
    if (bubble.note) return plainText(bubble, context);
    new Markdown(box).show(bubble.text, context.links);
    for (const part of box.querySelectorAll("p, li, h3, td, th")) part.append(" ");
    return box.textContent?.trim() || this.words.stopped;
  }

  #redraw(): void {
    if (this.#due !== "view") queueMicrotask(() => this.#guarded(() => this.#draw()));
    this.#due = "view";
  }

  /** However many tokens come in a frame, only the reply is drawn, and once. */
  #growDraft(): void {
    if (this.#due) return;
    this.#due = "draft";
    requestAnimationFrame(
      () => this.#due === "draft" && this.#guarded(() => this.#transcript.grow(this.#view.saved ?? 0)),
    );
  }

  #guarded(draw: () => void): void {
    this.#due = undefined;
    try {
      if (!this.#ended.signal.aborted) draw();
    } catch (error) {
      console.error("threadkeep: the chat could not be drawn.", error);
      this.host.emit("error", { code: "INTERNAL_ERROR", message: `${error}` });
    }
  }

  #draw(): void {
    const { host, session, words } = this;
    const view = (!session.isInDoubt && session.desk?.ask("view")) || { isOpening: true };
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
    this.#showNotice(view);
    if (isListing)
      this.#list.show(
        (!session.isInDoubt && session.desk?.ask("conversations")) || [],
        conversation,
        words,
        host.locale,
      );
    this.#footer.show(view, this.#page(Math.max(total - RECENT_BUBBLES, 0), total)[0]);
    this.#transcript.show(total);
    this.#news.tell(host, session, view, isOpen && !document.hidden);
  }

  #showNotice({ activity, unsaved }: View): void {
    const { session, words } = this;
    const failure =
      this.#complaint ??
      (session.trouble?.code === "outdated" || !session.desk || session.isInDoubt ? session.trouble : undefined);
    const trouble = failure
      ? troubleOf(failure)
      : activity === "offline"
        ? "offline"
        : unsaved
          ? troubleOf({ code: unsaved })
          : session.wasSignedOut
            ? "signedOut"
            : undefined;
    if (trouble === this.#noticed) return;
    this.#noticed = trouble;
    const reload = trouble === "outdated" && button({ class: "secondary" }, () => location.reload(), words.reload);
    fill(this.#notice, trouble && element("p", {}, words[trouble]), reload);
  }

  #showList(isListing: boolean): void {
    [this.#chat.hidden, this.#list.element.hidden] = [isListing, !isListing];
    this.#draw();
    this.#transcript.scrollToEnd();
    this.focus();
  }

  async #delete(id: string): Promise<void> {
    for (const kind of ["seen", "ratings"]) this.session.kept?.set(`${kind}:${id}`, undefined);
    await this.session.delete(id);
  }

  #download(): void {
    const [bubbles, context] = this.#page(0, this.#view.total ?? 0);
    const said = bubbles.map(
      (bubble) => `${bubble.isShopper ? this.words.you : this.words.assistant}:\n${plainText(bubble, context)}\n`,
    );
    const href = URL.createObjectURL(new Blob([said.join("\n")], { type: "text/plain;charset=utf-8" }));
    element("a", { href, download: "conversation.txt" }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }
}
