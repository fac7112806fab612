// Gathers changes, so that a burst of them is drawn once.

export interface Drawings {
  all(): void;
  /** Only the reply that is being written. */
  reply(): void;
  failed(error: unknown): void;
}

export class Redraws {
  #due: "all" | "reply" | undefined;

  constructor(
    readonly drawings: Drawings,
    readonly signal: AbortSignal,
  ) {}

  all = (): void => {
    if (this.#due !== "all") queueMicrotask(() => this.#draw("all"));
    this.#due = "all";
  };

  /** However many tokens come in a frame, the reply is drawn once. */
  reply = (): void => {
    if (this.#due) return;
    this.#due = "reply";
    requestAnimationFrame(() => this.#due === "reply" && this.#draw("reply"));
  };

  #draw(what: "all" | "reply"): void {
    this.#due = undefined;
    try {
      if (!this.signal.aborted) this.drawings[what]();
    } catch (error) {
      this.drawings.failed(error);
    }
  }
}
