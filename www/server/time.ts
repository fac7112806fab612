export const MINUTE_MS = 60_000;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;

export const sleep = (ms: number) => new Promise<void>((resolve) => setTimeout(resolve, ms));

/** Rejects after `ms`, whether or not `work` heeds its signal. Node makes a signal, which is costly, only if it is read. */
export function within<T>(ms: number, work: (limit: { signal: AbortSignal }) => T | Promise<T>): Promise<T> {
  const controller = new AbortController();
  return new Promise<T>((resolve, reject) => {
    const timer = setTimeout(() => {
      reject(new Error(`No answer came in ${ms} ms.`));
      controller.abort();
    }, ms);
    void (async () => work(controller))()
      .then(resolve, reject)
      .finally(() => clearTimeout(timer));
  });
}
