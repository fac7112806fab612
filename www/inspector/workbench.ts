// The three panes for one graph.
import type { Drawing, Prices, Saver } from "../api/index.js";
import { html } from "../elements/dom.js";
import type { InspectedGraph } from "./graph.js";
import { note } from "./parts.js";
import { Picture } from "./picture.js";
import { ThreadList } from "./thread-list.js";
import { type Surroundings, ThreadView } from "./thread-view.js";

const placeholder = (text: string) => html("div", { class: "thread" }, note(text));

export class Workbench {
  readonly node = html("div", { class: "workbench" });
  readonly #panes: { threads: ThreadList; around: Surroundings } | undefined;
  #view: ThreadView | undefined;
  #viewing = new AbortController();

  constructor(graph: InspectedGraph, drawing: Drawing, prices: () => Prices | undefined, signal: AbortSignal) {
    const [picture, saver]: [Picture, Saver | undefined] = [new Picture(drawing), graph.checkpointer];
    if (!saver) {
      this.node.classList.add("unsaved");
      this.node.append(picture.node, placeholder("Compile this graph with a checkpointer to see its threads."));
      return;
    }
    const threads = new ThreadList(saver, (threadId) => this.open(threadId), signal);
    const findListing = (threadId: string) => threads.find(threadId);
    this.#panes = { threads, around: { graph, saver, picture, prices, findListing, changed: threads.refresh } };
    this.node.append(
      threads.node,
      picture.node,
      placeholder("Run the graph with a thread_id, and its steps show here."),
    );
    signal.addEventListener("abort", () => this.#viewing.abort());
  }

  get threadId(): string | undefined {
    return this.#view?.threadId;
  }

  open(threadId: string): void {
    if (!this.#panes || threadId === this.threadId) return;
    const { threads, around } = this.#panes;
    this.#viewing.abort();
    this.#viewing = new AbortController();
    around.picture.light(new Map());
    around.picture.point([]);
    threads.mark(threadId);
    this.#view = new ThreadView(threadId, around, this.#viewing.signal);
    this.node.lastElementChild?.replaceWith(this.#view.node);
  }

  refresh(): void {
    this.#view?.refresh();
  }
}
