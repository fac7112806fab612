import RateLimiterRes from "rate-limiter-flexible/lib/RateLimiterRes.js";
import RateLimiterStoreAbstract from "rate-limiter-flexible/lib/RateLimiterStoreAbstract.js";
import { Refused } from "./events.js";
import type { HandlerStore } from "./store.js";

/** rate-limiter-flexible, counting in the handler's store. */
export class Limiter extends RateLimiterStoreAbstract {
  readonly #store: HandlerStore;

  constructor(store: HandlerStore, name: string, points: number, periodMs: number) {
    const bounded = Math.min(Math.floor(points), Number.MAX_SAFE_INTEGER);
    super({ storeClient: store, keyPrefix: `limit:${name}`, points: bounded, duration: periodMs / 1000 });
    this.#store = store;
  }

  _upsert(key: string, points: number, periodMs: number): Promise<number> {
    return this.#store.increment(key, points, periodMs);
  }

  _getRateLimiterRes(_key: string, points: number, sum: number) {
    return new RateLimiterRes(Math.max(this.points - sum, 0), this.duration * 1000, sum, sum === points);
  }

  /** Counts `points`, and says whether they were within the limit. A failure of the store is thrown. */
  allows(key: string, points = 1): Promise<boolean> {
    return this.consume(key, points).then(
      () => true,
      (reason: unknown) => (reason instanceof RateLimiterRes ? false : Promise.reject(reason)),
    );
  }

  async admit(key: string): Promise<void> {
    if (await this.allows(key)) return;
    throw new Refused(429, "rate_limited", "There have been too many requests.", { "retry-after": `${this.duration}` });
  }
}
