// The launcher. Everything else loads when a visitor shows interest, or has a reply still to come.
import { urls } from "#wasm";
import { Base, define, takeEarlyProperties } from "../elements/custom.js";
import { html, sheetOf } from "../elements/dom.js";
import { button, icon } from "./buttons.js";
import type { Inspected } from "./inspect.js";
import { inBrowser, inTab } from "./kept.js";
import css from "./launcher.css";
import type { Panel } from "./panel.js";
import { format, LAUNCHER, languageOf } from "./strings/launcher.js";
import type { ChatEventMap, ChatEvents, ChatProperties } from "./types.js";

export type { ChatEventMap, ChatEvents, ChatProperties, Strings } from "./types.js";

const BUBBLE =
  "M12 4c4.7 0 8.5 3.2 8.5 7.3s-3.8 7.3-8.5 7.3c-1 0-2-.1-2.9-.4L5 20l.9-3.6c-1.5-1.3-2.4-3.1-2.4-5.1C3.5 7.2 7.3 4 12 4Z";
const ATTRIBUTES = ["endpoint", "heading", "thread", "theme", "hosts", "context"];
const PROPERTIES = [...ATTRIBUTES, "token", "strings", "suggestions"];
const PARKED_MS = 5000;

/** The panels of elements that have just left the page, for whichever takes their place. */
const parked = new Map<string, { panel: Panel; isOpen: boolean }>();

let wasm: Promise<Response | WebAssembly.Module> | undefined;

/** The wasm is the larger download, so it does not wait for the script that needs it. */
async function loadPanel(locale: string) {
  const isFirst = !wasm;
  const ask = async () => fetch(urls.whole());
  // If it cannot be streamed, the API's loader takes the response, and says what is wrong with it.
  wasm ??= WebAssembly.compileStreaming(ask()).catch(ask);
  wasm.catch(() => {});
  const loaded = await import("./panel.js");
  // The session reports a failure, and tries again.
  if (isFirst) loaded.ready({ wasm }).catch(() => {});
  await loaded.waitForStrings(locale);
  return loaded;
}

const WithProperties = Base as unknown as new () => HTMLElement & ChatProperties;

/** `<threadkeep-chat endpoint="/support">`. See docs/widget.md. */
export class ThreadkeepChat extends WithProperties {
  static readonly observedAttributes = [...ATTRIBUTES, "inline", "lang"];

  static {
    for (const name of PROPERTIES) {
      Object.defineProperty(ThreadkeepChat.prototype, name, {
        get(this: ThreadkeepChat) {
          return this.#values.get(name) ?? undefined;
        },
        set(this: ThreadkeepChat, value: unknown) {
          this.#set(name, value);
        },
      });
    }
  }

  readonly #values = new Map<string, unknown>();
  readonly #root = this.attachShadow({ mode: "open" });
  readonly #badge = html("span", { class: "count", part: "badge", hidden: "", "aria-hidden": "true" });
  readonly #launcher = button({ class: "launcher", part: "launcher" }, () => this.open(), icon(BUBBLE));
  #panel: Panel | undefined;
  #isOpen = false;
  #isReady = false;
  #unread = 0;

  constructor() {
    super();
    this.#root.adoptedStyleSheets = [sheetOf(css)];
    this.#root.append(this.#launcher, this.#badge);
    for (const type of ["pointerenter", "focus"])
      this.#launcher.addEventListener(type, () => [this.#label(), loadPanel(this.locale).catch(() => {})], {
        once: true,
      });
  }

  /** @internal */
  get url(): string {
    return new URL(this.endpoint || "/support", document.baseURI).href;
  }

  /** @internal */
  get locale(): string {
    const given = (this.closest("[lang]") ?? document.documentElement).getAttribute("lang")?.replace("_", "-");
    try {
      return Intl.getCanonicalLocales(given)[0] ?? "en";
    } catch {
      return "en";
    }
  }

  get #key(): string {
    return `${this.endpoint} ${this.thread}`;
  }

  /** @internal */
  connectedCallback(): void {
    takeEarlyProperties(this, PROPERTIES);
    this.#label();
    const left = parked.get(this.#key);
    parked.delete(this.#key);
    this.#panel = left?.panel;
    this.#panel?.mount(this, this.#root);
    void this.#quietly(async () => {
      const isOpen =
        this.hasAttribute("inline") || (left?.isOpen ?? inTab(this.url).get(`isOpen:${this.thread ?? ""}`));
      if (isOpen || left || inBrowser(this.url).get(`isDue:${this.thread ?? ""}`)) await this.#show(Boolean(isOpen));
    });
    if (!this.#isReady) setTimeout(() => this.emit("ready", null));
    this.#isReady = true;
  }

  /** @internal */
  disconnectedCallback(): void {
    const [panel, key] = [this.#panel, this.#key];
    this.#panel = undefined;
    if (!panel) return;
    const left = { panel, isOpen: this.#isOpen };
    parked.get(key)?.panel.close();
    parked.set(key, left);
    setTimeout(() => parked.get(key) === left && parked.delete(key) && panel.close(), PARKED_MS);
  }

  /** @internal */
  attributeChangedCallback(name: string, _old: string | null, value: string | null): void {
    this.#set(name, value);
    if (name === "inline" && value !== null && this.#isReady) void this.#quietly(() => this.#show(true));
  }

  #set(name: string, value: unknown): void {
    this.#values.set(name, value);
    this.#label();
    void this.#quietly(async () => {
      this.#panel?.configure();
      if (name === "token") await this.#panel?.session.noticeToken();
    });
  }

  open(): Promise<void> {
    return this.#quietly(async () => (await this.#show(true)).focus());
  }

  async close(): Promise<void> {
    if (!this.#isOpen || this.hasAttribute("inline")) return;
    const hadFocus = this.matches(":focus-within");
    await this.#quietly(() => this.#show(false));
    if (hadFocus) this.#launcher.focus();
  }

  /** Opens the chat and sends `text` as the shopper. Resolves once it is saved. */
  async send(text: string): Promise<void> {
    await (await this.#show(true)).send(`${text ?? ""}`);
  }

  /** Opens the chat with `text` in the box, for the shopper to send. */
  async prefill(text: string): Promise<void> {
    (await this.#show(true)).prefill(`${text ?? ""}`);
  }

  /** Asks the server who is there. A single-page shop calls it after a sign-in. */
  async refresh(): Promise<void> {
    await this.#panel?.session.resume(true);
  }

  /** Erases the customer's conversations from this browser. Call it as they sign out, and wait for it. */
  async signOut(): Promise<void> {
    await this.close();
    const mayHaveData = inBrowser(this.url).get("customer") || inTab(this.url).get("guestWasActive");
    if (this.#panel || mayHaveData) await (await this.#load()).signOut();
    inTab(this.url).clear();
  }

  /** Erases the visitor's conversations, drafts and memory, here and wherever they are synced. Rejects if the server could not be told. */
  async forget(): Promise<void> {
    await (await this.#load()).forget();
  }

  /** The support graph and the current thread, for `<threadkeep-inspector>`. */
  async inspect(): Promise<Inspected> {
    const [{ inspect }, panel] = await Promise.all([import("./inspect.js"), this.#load()]);
    return inspect(panel.session);
  }

  /** @internal */
  emit<Name extends keyof ChatEvents>(name: Name, detail: ChatEvents[Name]): void {
    // A listener that calls back must find the panel between two drawings.
    queueMicrotask(() =>
      this.dispatchEvent(new CustomEvent(`threadkeep-${name}`, { detail, bubbles: true, composed: true })),
    );
  }

  /** @internal */
  showUnread(count: number): void {
    if (count === this.#unread) return;
    this.#unread = count;
    this.#label();
  }

  #label(): void {
    const [words, count] = [{ ...LAUNCHER[languageOf(this.locale)], ...this.strings }, this.#unread];
    this.#launcher.setAttribute("aria-label", words.openChat);
    this.#launcher.title = count > 0 ? format(`${words.unread}`, { count }) : "";
    this.#launcher.hidden = this.#isOpen || this.hasAttribute("inline");
    [this.#badge.hidden, this.#badge.textContent] = [count === 0 || this.#isOpen, count > 9 ? "9+" : `${count || ""}`];
  }

  async #load(): Promise<Panel> {
    if (this.#panel) return this.#panel;
    const { Panel } = await loadPanel(this.locale);
    if (!this.isConnected) throw new Error("The element is not in the page.");
    if (this.#panel) return this.#panel;
    const panel = new Panel(this);
    panel.mount(this, this.#root);
    this.#panel = panel;
    return panel;
  }

  async #show(isOpen: boolean): Promise<Panel> {
    this.#isOpen = isOpen;
    const panel = await this.#load().catch((error) => {
      // The launcher stays, and the next click tries again.
      this.#isOpen = false;
      throw error;
    });
    inTab(this.url).set(`isOpen:${this.thread ?? ""}`, this.#isOpen && !this.hasAttribute("inline"));
    this.#label();
    panel.show(this.#isOpen);
    return panel;
  }

  /** A failure in here never reaches the page as an error of its own. */
  async #quietly(work: () => Promise<unknown>): Promise<void> {
    await work().catch((error) => {
      if (!this.isConnected) return;
      console.error("threadkeep: the chat could not be loaded.", error);
      this.emit("error", { code: "LOAD_FAILED", message: `${error}` });
    });
  }
}

declare global {
  interface HTMLElementTagNameMap {
    "threadkeep-chat": ThreadkeepChat;
  }
  interface GlobalEventHandlersEventMap extends ChatEventMap {}
}

define("threadkeep-chat", ThreadkeepChat);
