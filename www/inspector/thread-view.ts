// One thread, kept up to date: its status, what it waits for, and its timeline.
import type { CheckpointConfig, Prices, Saver, ThreadInfo } from "../api/index.js";
import { download, fill, html } from "../elements/dom.js";
import { Attention, type Resume } from "./attention.js";
import { failure, spending } from "./format.js";
import type { InspectedGraph } from "./graph.js";
import { Pager } from "./pager.js";
import { button, keyedList, note, setText, span } from "./parts.js";
import type { Picture } from "./picture.js";
import { Refresher } from "./refresher.js";
import { nodeStatuses, type Status, threadStatus } from "./status.js";
import type { StepActions } from "./step-details.js";
import { type ShownStep, stepRow } from "./step-row.js";
import { readSteps, type StepCursor } from "./steps.js";
import { usageBetween } from "./usage.js";

export interface Surroundings {
  graph: InspectedGraph;
  saver: Saver;
  picture: Picture;
  prices(): Prices | undefined;
  findListing(threadId: string): Promise<ThreadInfo | undefined>;
  changed(): void;
}

/** The thread itself, or a subgraph within it. */
interface Level {
  name: string;
  config: CheckpointConfig;
}

export class ThreadView {
  readonly node: HTMLElement;
  readonly refresh: () => void;
  readonly #around: Surroundings;
  readonly #signal: AbortSignal;
  readonly #root: CheckpointConfig;
  readonly #heading: HTMLElement;
  readonly #status = html("span", { role: "status" });
  readonly #total = span("took");
  readonly #problem = html("p", { class: "problem", role: "alert" });
  readonly #trail = html("div", { class: "trail" });
  readonly #empty = note("");
  readonly #list = html("ol", { class: "timeline", "aria-label": "Steps, newest first" });
  readonly #attention = new Attention((input) => this.#run(input, this.#root));
  readonly #pager = new Pager<StepCursor>("steps", () => this.#showFromTop());
  readonly #actions: StepActions = {
    rerun: (from) => this.#run(null, from),
    enter: (name, config) => this.#descend([...this.#subgraphs, { name, config }]),
    readValues: async (at) => (await this.#around.graph.getState(at)).values,
    point: (nodes) => this.#around.picture.point(nodes),
  };
  readonly #drawSteps = keyedList<ShownStep>(
    this.#list,
    ({ id }) => id,
    (step) => stepRow(step, this.#actions),
  );
  #subgraphs: Level[] = [];
  #listing: ThreadInfo | undefined;

  constructor(
    readonly threadId: string,
    around: Surroundings,
    signal: AbortSignal,
  ) {
    this.#around = around;
    this.#signal = signal;
    this.#root = { configurable: { thread_id: threadId, checkpoint_ns: "" } };
    this.#heading = html("h2", { class: "id", tabindex: -1 }, threadId);
    const refresher = new Refresher(() => this.#load(), signal);
    this.refresh = refresher.ask;
    const stopWatching = around.saver.watchThread(threadId, () => {
      this.refresh();
      around.changed();
    });
    signal.addEventListener("abort", stopWatching);
    const exportThread = () =>
      this.#attempt(async () =>
        download(`${threadId}.jsonl`, await around.saver.exportThread(threadId), "application/jsonl"),
      );
    this.node = html(
      "section",
      { class: "thread", "aria-label": "Timeline" },
      html("div", { class: "bar" }, this.#heading, this.#status, this.#total, button("Export", exportThread)),
      refresher.node,
      this.#problem,
      html("div", { class: "scroller" }, this.#attention.node, this.#trail, this.#empty, this.#list),
      this.#pager.node,
    );
    this.refresh();
  }

  async #load(): Promise<void> {
    const { graph, picture, prices, findListing } = this.#around;
    const present = await graph.getState(this.#root);
    this.#listing = present.metadata && ((await findListing(this.threadId)) ?? this.#listing);
    const status = threadStatus(present, this.#listing);
    const total = await usageBetween({}, present.values, prices());
    if (this.#signal.aborted) return;
    picture.light(nodeStatuses(present, status));
    this.#attention.show(present, status);
    this.#status.className = `badge ${status}`;
    setText(this.#status, status);
    setText(this.#total, total ? spending(total) : "");

    const place = this.#subgraphs.at(-1)?.config ?? this.#root;
    const steps = await this.#pager.read((cursor) => readSteps(graph, place, cursor, prices()));
    if (!steps) return;
    // A subgraph stands where the thread does only while the task that runs it is unfinished.
    const isCurrent =
      place === this.#root || present.tasks.some(({ id }) => place.configurable.checkpoint_ns.includes(id));
    const standing: Status | undefined = isCurrent && this.#pager.isAtNewest && status !== "idle" ? status : undefined;
    this.#drawSteps(
      steps.map((step, at) => (at === 0 && step.tasks.length > 0 ? { ...step, status: standing } : step)),
    );
    setText(this.#empty, steps.length > 0 ? "" : "Nothing has been saved here.");
  }

  #showFromTop(): void {
    this.#list.parentElement?.scrollTo(0, 0);
    this.refresh();
  }

  #descend(subgraphs: Level[]): void {
    this.#subgraphs = subgraphs;
    const crumbs = ["Thread", ...subgraphs.map(({ name }) => name)].map((name, depth) =>
      depth < subgraphs.length ? button(name, () => this.#descend(subgraphs.slice(0, depth))) : span("title", name),
    );
    fill(this.#trail, ...(subgraphs.length > 0 ? crumbs : []));
    // The button that was pressed is about to go, and would take the keyboard's place with it.
    this.#heading.focus({ preventScroll: true });
    this.#pager.rewind();
    this.#showFromTop();
  }

  async #run(input: Parameters<Resume>[0], from: CheckpointConfig): Promise<void> {
    this.#descend(from === this.#root ? this.#subgraphs : []);
    await this.#attempt(async () => {
      try {
        await this.#around.graph.invoke(input, from);
      } catch (error) {
        // A node's error is saved, and shown with its step.
        const { tasks } = await this.#around.graph.getState(this.#root);
        if (!tasks.some((task) => task.error && task.error.message === (error as Error | undefined)?.message))
          throw error;
      }
    });
    this.refresh();
  }

  async #attempt(action: () => Promise<void>): Promise<void> {
    setText(this.#problem, "");
    setText(this.#problem, await action().then(() => "", failure));
  }
}
