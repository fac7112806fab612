// A saver's threads, a page at a time.
import type { Saver, ThreadInfo } from "../api/index.js";
import { fill, html } from "../elements/dom.js";
import { moment } from "./format.js";
import { Pager } from "./pager.js";
import { button, keyedList, note, type Row, span } from "./parts.js";
import { Refresher } from "./refresher.js";
import { badge, listedStatus } from "./status.js";

const PAGE = 25;
/** A saver reports changes only to a thread that is named, so new ones are found by asking. */
const POLL_MS = 2000;

export class ThreadList {
  readonly node: HTMLElement;
  readonly refresh: () => void;
  readonly #saver: Saver;
  readonly #choose: (threadId: string) => void;
  readonly #list = html("ul", { class: "scroller" });
  readonly #empty = note("");
  readonly #pager = new Pager<ThreadInfo>("threads", () => {
    this.#list.scrollTop = 0;
    this.refresh();
  });
  readonly #draw = keyedList<ThreadInfo>(
    this.#list,
    ({ threadId }) => threadId,
    (thread) => this.#makeRow(thread),
  );
  #threads: ThreadInfo[] = [];
  #chosen: string | undefined;

  constructor(saver: Saver, choose: (threadId: string) => void, signal: AbortSignal) {
    this.#saver = saver;
    this.#choose = (threadId) => signal.aborted || choose(threadId);
    const refresher = new Refresher(() => this.#load(), signal);
    this.refresh = refresher.ask;
    const poll = setInterval(() => document.hidden || this.refresh(), POLL_MS);
    signal.addEventListener("abort", () => clearInterval(poll));

    const finder = html("input", { type: "search", placeholder: "Open by id", "aria-label": "Open a thread by id" });
    finder.addEventListener("keydown", ({ key, isComposing }) => {
      if (key === "Enter" && !isComposing && finder.value) choose(finder.value);
    });
    this.node = html(
      "section",
      { class: "threads", "aria-label": "Threads" },
      html("div", { class: "bar" }, html("h2", {}, "Threads"), finder),
      refresher.node,
      this.#empty,
      this.#list,
      this.#pager.node,
    );
    this.refresh();
  }

  mark(threadId: string): void {
    this.#chosen = threadId;
    this.#draw(this.#threads);
  }

  /** A saver cannot list one thread, but one that has just changed is among the newest. */
  async find(threadId: string): Promise<ThreadInfo | undefined> {
    const newest = await this.#saver.listThreads({ limit: PAGE });
    return [...newest, ...this.#threads].find((thread) => thread.threadId === threadId);
  }

  async #load(): Promise<void> {
    const threads = await this.#pager.read(async (before) => {
      const found = await this.#saver.listThreads({ limit: PAGE + 1, before });
      return { items: found.slice(0, PAGE), next: found[PAGE] && found[PAGE - 1] };
    });
    if (!threads) return;
    this.#threads = threads;
    this.#draw(threads);
    this.#empty.textContent = threads.length > 0 ? "" : "No threads yet.";
    if (this.#chosen === undefined && threads[0]) this.#choose(threads[0].threadId);
  }

  #makeRow({ threadId }: ThreadInfo): Row<ThreadInfo> {
    const opener = button("", () => this.#choose(threadId), { class: "entry" });
    let drawn = "";
    const update = (thread: ThreadInfo) => {
      opener.setAttribute("aria-current", String(threadId === this.#chosen));
      // Replacing what is under the pointer would lose a click that has begun.
      if (drawn === JSON.stringify(thread)) return;
      drawn = JSON.stringify(thread);
      const labels = Object.entries(thread.metadata).map(([key, value]) => `${key}: ${value}`);
      fill(
        opener,
        span("id", threadId),
        thread.status !== "idle" && badge(listedStatus(thread)),
        span("note", [moment(thread.updatedAt), ...labels].join(" · ")),
      );
    };
    return { node: html("li", {}, opener), update };
  }
}
