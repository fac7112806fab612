import { Stopper } from "#wasm";
import { call, type Part } from "./wasm.js";

type Stop = (reason: unknown) => void;

const stopsOf = new WeakMap<AbortSignal, Set<Stop>>();

let unstoppable: Stopper | undefined;

/** A signal gets one listener however many calls share it, because Node warns of more than ten. */
export function stops(signal: AbortSignal): Set<Stop> {
  const known = stopsOf.get(signal);
  if (known) return known;
  const created = new Set<Stop>();
  stopsOf.set(signal, created);
  signal.addEventListener("abort", () => {
    for (const stop of created) stop(signal.reason);
  });
  return created;
}

/** A call into Rust that any of `signals` stops. `onStop` hears of it too. */
export function stoppableCall<T>(
  signals: (AbortSignal | undefined)[],
  work: (stopper: Stopper) => Promise<unknown>,
  { onStop, part }: { onStop?: (reason: unknown) => void; part?: Part } = {},
): Promise<T> {
  return call(() => {
    if (!signals.some(Boolean)) {
      unstoppable ??= new Stopper(false);
      return work(unstoppable);
    }
    for (const signal of signals) signal?.throwIfAborted();
    const stopper = new Stopper(true);
    const stop: Stop = (reason) => {
      stopper.stop(reason);
      onStop?.(reason);
    };
    const release = () => {
      for (const signal of signals) if (signal) stops(signal).delete(stop);
      stopper.free();
    };
    for (const signal of signals) if (signal) stops(signal).add(stop);
    try {
      return work(stopper).finally(release);
    } catch (error) {
      release();
      throw error;
    }
  }, part);
}
