// The element: it finds the graph to show, and hands it to a workbench.
import type { Prices } from "../api/index.js";
import { Base, define, takeEarlyProperties } from "../elements/custom.js";
import { html, sheetOf } from "../elements/dom.js";
import { failure } from "./format.js";
import type { InspectedChat, InspectedGraph } from "./graph.js";
import css from "./inspector.css";
import { note } from "./parts.js";
import { Workbench } from "./workbench.js";

export type { InspectedChat, InspectedGraph };

/** Waits for the element, which a framework may add later. */
function elementWithId(root: Document | ShadowRoot, id: string, signal: AbortSignal): Promise<Element> {
  return new Promise((resolve) => {
    const look = () => {
      const found = root.getElementById(id);
      if (!found) return;
      observer.disconnect();
      resolve(found);
    };
    const observer = new MutationObserver(look);
    observer.observe(root, { childList: true, subtree: true, attributeFilter: ["id"] });
    signal.addEventListener("abort", () => observer.disconnect());
    look();
  });
}

/** `<threadkeep-inspector>`. Give it a `graph`, or a `<threadkeep-chat>` as `chat` or by id in the attribute `for`. */
export class ThreadkeepInspector extends Base {
  static readonly observedAttributes = ["for"];

  readonly #root = this.attachShadow({ mode: "open" });
  #graph: InspectedGraph | undefined;
  #chat: InspectedChat | undefined;
  #prices: Prices | undefined;
  #wantedThread: string | undefined;
  #workbench: Workbench | undefined;
  #showing = new AbortController();

  constructor() {
    super();
    this.#root.adoptedStyleSheets = [sheetOf(css)];
    takeEarlyProperties(this, ["graph", "chat", "prices", "threadId"]);
  }

  /** It comes before `chat`, which comes before `for`. */
  get graph(): InspectedGraph | undefined {
    return this.#graph;
  }

  set graph(graph: InspectedGraph | undefined) {
    if (graph === this.#graph) return;
    this.#graph = graph;
    this.#restart();
  }

  get chat(): InspectedChat | undefined {
    return this.#chat;
  }

  set chat(chat: InspectedChat | undefined) {
    if (chat === this.#chat) return;
    this.#chat = chat;
    this.#restart();
  }

  /** As for `totalUsage`, in dollars. Without them, there are tokens but no cost. */
  get prices(): Prices | undefined {
    return this.#prices;
  }

  set prices(prices: Prices | undefined) {
    this.#prices = prices;
    this.#workbench?.refresh();
  }

  /** The thread that is shown. Unless it is set, that is at first the newest, or the chat's own. */
  get threadId(): string | undefined {
    return this.#workbench?.threadId ?? this.#wantedThread;
  }

  set threadId(threadId: string | undefined) {
    this.#wantedThread = threadId;
    if (threadId) this.#workbench?.open(threadId);
  }

  connectedCallback(): void {
    this.#restart();
  }

  disconnectedCallback(): void {
    this.#restart();
  }

  attributeChangedCallback(): void {
    this.#restart();
  }

  #restart(): void {
    this.#showing.abort();
    this.#showing = new AbortController();
    this.#workbench = undefined;
    const { signal } = this.#showing;
    // Settings come in bursts, and only the last needs showing.
    queueMicrotask(async () => {
      if (signal.aborted || !this.isConnected) return;
      try {
        await this.#show(signal);
      } catch (error) {
        if (!signal.aborted) this.#root.replaceChildren(html("p", { class: "problem", role: "alert" }, failure(error)));
      }
    });
  }

  async #show(signal: AbortSignal): Promise<void> {
    const { graph, threadId } = this.#graph ? { graph: this.#graph, threadId: undefined } : await this.#askChat(signal);
    const drawing = await graph?.getGraphAsync();
    if (!graph || !drawing || signal.aborted) return;
    this.#workbench = new Workbench(graph, drawing, () => this.#prices, signal);
    this.#root.replaceChildren(this.#workbench.node);
    const first = this.#wantedThread ?? threadId;
    if (first) this.#workbench.open(first);
  }

  async #askChat(signal: AbortSignal): Promise<{ graph?: InspectedGraph; threadId?: string }> {
    const id = this.getAttribute("for");
    if (!this.#chat && !id) {
      this.#root.replaceChildren(note("Set this element's graph property, or name a chat in its for attribute."));
      return {};
    }
    // What was shown may be another visitor's, so it goes at once.
    this.#root.replaceChildren(note(`Waiting for the chat${this.#chat ? "" : ` with the id "${id}"`}…`));
    const chat = this.#chat ?? (await elementWithId(this.getRootNode() as Document | ShadowRoot, id ?? "", signal));
    if (chat.localName.includes("-")) await customElements.whenDefined(chat.localName);
    if (!("inspect" in chat)) throw new TypeError(`<${chat.localName}> is not a <threadkeep-chat>.`);
    const follow = () => {
      this.#wantedThread = undefined;
      this.#restart();
    };
    chat.addEventListener("threadkeep-conversation", follow, { signal });
    return (chat as InspectedChat).inspect();
  }
}

declare global {
  interface HTMLElementTagNameMap {
    "threadkeep-inspector": ThreadkeepInspector;
  }
}

define("threadkeep-inspector", ThreadkeepInspector);
