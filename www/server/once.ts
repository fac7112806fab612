// Writes to the shop: one at a time, once each, and retried only with the same key.
import type { WriteContext } from "./shop.js";
import { DAY_MS, MINUTE_MS, sleep, within } from "./time.js";
import { contextOf, type Visit } from "./visit.js";

export const KEEP_WRITES_MS = 90 * DAY_MS;
/** It outlasts the slowest lookup, quote and write together, and frees the lock of a process that died. */
const LOCK_MS = 2 * MINUTE_MS;
const POLL_MS = 40;

/** `result` is missing while the outcome is unknown. */
export interface Attempt<Terms, Result> {
  terms: Terms;
  result?: Result;
}

export async function recall<Terms, Result>(
  { store }: Visit,
  key: string,
): Promise<Attempt<Terms, Result> | undefined> {
  return JSON.parse((await store.get(`write:${key}`)) ?? "null") ?? undefined;
}

/** Runs `work` under a lock. It carries on if the page goes. `undefined` if the lock stayed taken. */
export function locked<T>(visit: Visit, name: string, work: () => Promise<T>): Promise<T | undefined> {
  const [{ store, limits }, lock, holder] = [visit, `lock:${name}`, crypto.randomUUID()];
  const deadline = Date.now() + limits.shopTimeoutMs;
  const done = (async () => {
    while (!(await store.add(lock, holder, LOCK_MS))) {
      if (Date.now() > deadline) return undefined;
      await sleep(POLL_MS);
    }
    try {
      return await work();
    } finally {
      await store.delete(lock, holder).catch(visit.fail);
    }
  })();
  visit.waitUntil(done.catch(() => {}));
  return done;
}

/**
 * Notes the attempt, and then makes it. `undefined` means that the outcome is unknown.
 * A result that `isFinal` rejects is forgotten, so the write can be asked for again.
 */
export async function attempt<Result>(
  visit: Visit,
  key: string,
  terms: unknown,
  write: (context: WriteContext) => Promise<Result>,
  isFinal: (result: Result) => boolean = () => true,
): Promise<Result | undefined> {
  const [{ store, limits, fail }, record, begun] = [visit, `write:${key}`, JSON.stringify({ terms })];
  await store.add(record, begun, KEEP_WRITES_MS);
  return within(limits.shopTimeoutMs, ({ signal }) => {
    // A result that comes after the time limit is still recorded, for the retry to find.
    const recorded = write({ ...contextOf(visit, signal), key }).then(async (result) => {
      const done = JSON.stringify({ terms, result });
      await (isFinal(result) ? store.set(record, done, KEEP_WRITES_MS) : store.delete(record, begun)).catch(fail);
      return result;
    });
    visit.waitUntil(recorded.catch(() => {}));
    return recorded;
  }).catch(fail);
}
