// Asking the server who is there, one question at a time.
import type { Failure } from "./native.js";

const CHECK_AGAIN_MS = 5000;

/** It must change nothing once it is no longer the latest. */
type Check = (isLatest: () => boolean) => Promise<void>;

export class Checks {
  /** Why the last one failed. */
  trouble: Failure | undefined;
  /** Resolves once the latest has ended, and never rejects. */
  pending: Promise<void> | undefined;
  #count = 0;
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(
    readonly again: () => void,
    readonly ended: () => void,
  ) {}

  /** It outranks one that is still on its way. */
  start(check: Check): Promise<void> {
    this.cancel();
    const number = this.#count;
    const isLatest = () => number === this.#count;
    this.pending = check(isLatest)
      .catch((failure: Failure) => isLatest() && this.#fail(failure))
      .then(() => {
        if (!isLatest()) return this.pending;
        this.pending = undefined;
        return this.ended();
      });
    return this.pending;
  }

  cancel(): void {
    clearTimeout(this.#timer);
    this.#count++;
    this.pending = undefined;
  }

  #fail({ code = "shop_failed", message }: Failure): void {
    // The shopper is told little, and the developer may not be listening for events.
    if (code !== "offline" && code !== this.trouble?.code) console.error(`threadkeep: ${message}`);
    this.trouble = { code: `${code}`, message };
    if (code === "offline" || code === "shop_failed") this.#timer = setTimeout(this.again, CHECK_AGAIN_MS);
  }
}
