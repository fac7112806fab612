import { Stopper } from "#wasm";
import { call } from "./wasm.js";

/** A call into Rust that any of `signals` stops. `onStop` hears of it too. */
export function stoppableCall<T>(
  signals: (AbortSignal | undefined)[],
  work: (stopper: Stopper) => Promise<unknown>,
  onStop?: (reason: unknown) => void,
): Promise<T> {
  return call(() => {
    for (const signal of signals) signal?.throwIfAborted();
    const stopper = new Stopper();
    const stop = ({ target }: Event) => {
      const { reason } = target as AbortSignal;
      stopper.stop(reason);
      onStop?.(reason);
    };
    const release = () => {
      for (const signal of signals) signal?.removeEventListener("abort", stop);
      stopper.free();
    };
    for (const signal of signals) signal?.addEventListener("abort", stop);
    try {
      return work(stopper).finally(release);
    } catch (error) {
      release();
      throw error;
    }
  });
}
