import { addStyles, element, icon } from "./dom.js";
import type { Flag } from "./flags.js";
import css from "./panel.css";
import { type ChatChange, Session } from "./session.js";
import { Transcript } from "./transcript.js";

const CROSS = "M6 6l12 12M18 6L6 18";
const ARROW = "M12 19V5M6 11l6-6 6 6";
/** What Safari reports for the Enter that confirms a composition. */
const COMPOSING_KEY_CODE = 229;

const TROUBLES: [code: RegExp, words: string][] = [
  [/^INVALID_ARGUMENT/, "That message is too long. Please shorten it to 4,000 characters."],
  [/^STORAGE_FULL/, "Your browser's storage is full, so the chat cannot be saved."],
  [/^STORAGE_/, "Your browser does not let this site save the chat."],
  [/^DAMAGED_/, "Part of this conversation could not be read. Retry to carry on from the last good point."],
  [/^(NEWER_FORMAT|WASM_|INTERNAL_)/, "The chat could not start. Please reload the page."],
  [/^SERVER_/, "We cannot reach the shop right now. Please check your connection."],
  [/^MODEL_QUOTA/, "The assistant is unavailable for the rest of today. Your message is saved."],
];
const USUAL_TROUBLE = "Sorry, the assistant could not answer just now. Your message is saved.";

export class Panel {
  readonly #scroller = element("div", {
    class: "scroller",
    tabindex: "0",
    role: "group",
    "aria-label": "Chat history",
  });
  readonly #transcript = new Transcript(this.#scroller);
  readonly #typing = element(
    "div",
    { class: "typing", "aria-hidden": "true", hidden: "" },
    element("i"),
    element("i"),
    element("i"),
  );
  readonly #troubleText = element("span");
  readonly #retry = element("button", { type: "button" }, "Retry");
  readonly #trouble = element("div", { class: "trouble", role: "alert", hidden: "" }, this.#troubleText, this.#retry);
  readonly #input = element("textarea", {
    "aria-label": "Message",
    placeholder: "Write a message…",
    rows: "1",
    dir: "auto",
    enterkeyhint: "send",
  });
  readonly #dialog: HTMLElement;
  #session: Session | undefined;
  #hasWork: Flag | undefined;

  constructor(root: ShadowRoot, heading: string, close: () => void) {
    const closer = element("button", { type: "button", class: "close", "aria-label": "Close chat" }, icon(CROSS));
    const form = element(
      "form",
      {},
      this.#input,
      element("button", { class: "send", "aria-label": "Send" }, icon(ARROW)),
    );
    const title = element(
      "div",
      {},
      element("h2", {}, heading),
      element("p", {}, "An AI assistant. It can make mistakes."),
    );
    const greeting = element(
      "p",
      { class: "greeting" },
      "Hello! Ask me about our products, or about one of your orders.",
    );
    this.#scroller.append(greeting, this.#transcript.log, this.#typing, this.#trouble);
    this.#dialog = element("div", { role: "dialog", class: "panel", part: "panel", "aria-label": heading, hidden: "" });
    this.#dialog.append(element("div", { class: "header", part: "header" }, title, closer), this.#scroller, form);
    addStyles(root, css);
    root.append(this.#dialog);

    closer.addEventListener("click", close);
    this.#retry.addEventListener("click", () => this.#session?.retry());
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      void this.#send();
    });
    this.#dialog.addEventListener("keydown", (event) => {
      if (event.isComposing || event.keyCode === COMPOSING_KEY_CODE) return;
      if (event.key === "Escape") close();
      if (event.key !== "Enter" || event.shiftKey || event.target !== this.#input) return;
      event.preventDefault();
      void this.#send();
    });
    // Someone else may have signed in meanwhile, in another tab or on a later page.
    for (const event of ["focus", "pageshow", "online"]) addEventListener(event, () => this.#session?.check());
  }

  connect({ endpoint, thread, hasWork }: { endpoint: string; thread: string; hasWork: Flag }): void {
    if (this.#session?.endpoint === endpoint && this.#session.thread === thread) return;
    this.#session?.close();
    this.#transcript.show([]);
    this.#hasWork = hasWork;
    this.#session = new Session(endpoint, thread, (change) => this.#transcript.following(() => this.#apply(change)));
    void this.#session.check();
  }

  show(isOpen: boolean): void {
    this.#dialog.hidden = !isOpen;
    this.#transcript.scrollToEnd();
  }

  focus(): void {
    this.#input.focus();
  }

  #apply(change: ChatChange): void {
    if (change[0] === "appended") {
      this.#transcript.append(change[1], change[2]);
      return;
    }
    const [, bubbles, isWorking, failure] = change;
    this.#transcript.show(bubbles);
    this.#typing.hidden = !isWorking || bubbles.some(([, isShopper, , isPending]) => isPending && !isShopper);
    this.#showTrouble(failure, true);
    if (bubbles.length > 0) this.#hasWork?.set(isWorking || bubbles.some(([, , , isPending]) => isPending));
  }

  #showTrouble(code: string | undefined, mayRetry: boolean): void {
    this.#trouble.hidden = !code;
    this.#retry.hidden = !mayRetry;
    const words = code ? (TROUBLES.find(([pattern]) => pattern.test(code))?.[1] ?? USUAL_TROUBLE) : "";
    if (this.#troubleText.textContent !== words) this.#troubleText.textContent = words;
  }

  async #send(): Promise<void> {
    const text = this.#input.value;
    if (!text.trim()) return;
    this.#input.value = "";
    this.#hasWork?.set(true);
    try {
      await this.#session?.send(text);
    } catch (error) {
      // What could not be saved goes back to where it was typed.
      this.#input.value = text + this.#input.value;
      this.#showTrouble((error as { code?: string }).code ?? "INTERNAL_ERROR", false);
    }
    this.#transcript.scrollToEnd();
  }
}
