import { html } from "../elements/dom.js";
import { failure } from "./format.js";
import { setText } from "./parts.js";

const LONGEST_REST_MS = 500;

/** Runs `load` when asked, one at a time, however often it is asked. A failure shows in `node` until a load works. */
export class Refresher {
  readonly node = html("p", { class: "problem", role: "alert" });
  readonly #load: () => Promise<void>;
  readonly #signal: AbortSignal;
  #isWanted = false;
  #isLoading = false;

  constructor(load: () => Promise<void>, signal: AbortSignal) {
    this.#load = load;
    this.#signal = signal;
  }

  readonly ask = (): void => {
    this.#isWanted = true;
    if (!this.#isLoading) void this.#catchUp();
  };

  async #catchUp(): Promise<void> {
    this.#isLoading = true;
    while (this.#isWanted && !this.#signal.aborted) {
      this.#isWanted = false;
      const started = performance.now();
      setText(this.node, await this.#load().then(() => "", failure));
      // The run that is being watched shares this page, and needs its turn.
      await new Promise((resolve) => setTimeout(resolve, Math.min(performance.now() - started, LONGEST_REST_MS)));
    }
    this.#isLoading = false;
  }
}
