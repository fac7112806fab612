// The launcher. Everything else loads when a visitor opens the chat, or has a reply still to come.
import { addStyles, element, icon } from "./dom.js";
import { Flag } from "./flags.js";
import css from "./launcher.css";
import type { Panel } from "./panel.js";

const BUBBLE =
  "M12 4c4.7 0 8.5 3.2 8.5 7.3s-3.8 7.3-8.5 7.3c-1 0-2-.1-2.9-.4L5 20l.9-3.6c-1.5-1.3-2.4-3.1-2.4-5.1C3.5 7.2 7.3 4 12 4Z";

// A server that renders the page imports this too, and has no HTMLElement.
const Base = globalThis.HTMLElement ?? (Object as unknown as typeof HTMLElement);

/** `<threadkeep-chat endpoint="/support">`. Optional attributes: `heading`, and `thread` to keep conversations apart. */
export class ThreadkeepChat extends Base {
  static readonly observedAttributes = ["endpoint", "thread"];

  readonly #root = this.attachShadow({ mode: "open" });
  readonly #launcher = element(
    "button",
    { type: "button", class: "launcher", part: "launcher", "aria-label": "Open chat" },
    icon(BUBBLE),
  );
  #panel: Promise<Panel> | undefined;

  constructor() {
    super();
    addStyles(this.#root, css);
    this.#launcher.addEventListener("click", () => this.open());
    this.#root.append(this.#launcher);
  }

  get #settings() {
    const endpoint = new URL(this.getAttribute("endpoint") ?? "/support", document.baseURI).href;
    const thread = this.getAttribute("thread") || "main";
    return {
      endpoint,
      thread,
      wasOpen: new Flag("sessionStorage", `threadkeep:open:${endpoint}`),
      hasWork: new Flag("localStorage", `threadkeep:working:${endpoint}:${thread}`),
    };
  }

  connectedCallback(): void {
    const { wasOpen, hasWork } = this.#settings;
    if (wasOpen.isSet) void this.#show(true, false);
    else if (hasWork.isSet) void this.#show(false, false);
  }

  attributeChangedCallback(): void {
    void this.#panel?.then((panel) => panel.connect(this.#settings));
  }

  open(): Promise<void> {
    return this.#show(true, true);
  }

  close(): Promise<void> {
    return this.#panel ? this.#show(false, true) : Promise.resolve();
  }

  async #show(isOpen: boolean, takesFocus: boolean): Promise<void> {
    this.#panel ??= import("./panel.js").then(({ Panel }) => {
      const panel = new Panel(this.#root, this.getAttribute("heading") ?? "Support", () => this.close());
      panel.connect(this.#settings);
      return panel;
    });
    try {
      const panel = await this.#panel;
      this.#settings.wasOpen.set(isOpen);
      this.#launcher.hidden = isOpen;
      panel.show(isOpen);
      if (takesFocus) (isOpen ? panel : this.#launcher).focus();
    } catch (error) {
      // The launcher stays, and the next click tries again.
      this.#panel = undefined;
      console.error("threadkeep: the chat could not be loaded.", error);
    }
  }
}

declare global {
  interface HTMLElementTagNameMap {
    "threadkeep-chat": ThreadkeepChat;
  }
}

if (globalThis.customElements && !customElements.get("threadkeep-chat"))
  customElements.define("threadkeep-chat", ThreadkeepChat);
