import type { StorageError } from "../../api/index.js";

const MAX_BATCH = 256;

interface Request<In, Out> {
  input: In;
  resolve(output: Out): void;
  reject(error: unknown): void;
}

/** Serves the calls of one turn of the event loop together. `run` does all of its inputs or none. */
export function batched<In, Out>(run: (inputs: In[]) => Promise<Out[]>): (input: In) => Promise<Out> {
  const waiting: Request<In, Out>[] = [];

  async function serve(requests: Request<In, Out>[]): Promise<void> {
    try {
      const outputs = await run(requests.map(({ input }) => input));
      for (const [index, { resolve }] of requests.entries()) resolve(outputs[index] as Out);
    } catch (error) {
      // One refused write must not fail the others. But a batch that may have been applied is not
      // repeated here: only the journal can tell its own write from a rival's.
      const mayBeApplied = (error as StorageError).code === "STORAGE_UNAVAILABLE";
      for (const request of requests) {
        if (mayBeApplied || requests.length === 1) request.reject(error);
        else await serve([request]);
      }
    }
  }

  function flush(): void {
    while (waiting.length > 0) void serve(waiting.splice(0, MAX_BATCH));
  }

  return (input) =>
    new Promise((resolve, reject) => {
      if (waiting.push({ input, resolve, reject }) === 1) setImmediate(flush);
    });
}
