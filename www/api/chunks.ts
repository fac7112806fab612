export type ChunkStream<Chunk> = ReadableStream<Chunk> & AsyncIterableIterator<Chunk, undefined>;

/**
 * A stream whose producer never waits for the reader. A failure arrives after the chunks before it,
 * and leaving the stream early stops the producer.
 */
export function chunkStream<Chunk>(
  produce: (push: (chunk: Chunk) => void, stopped: AbortSignal) => Promise<unknown>,
): ChunkStream<Chunk> {
  const controller = new AbortController();
  let [unread, waiting, read]: [Chunk[], Chunk[], number] = [[], [], 0];
  let ending: { error: unknown } | "done" | undefined;
  let sleepers: (() => void)[] = [];
  const wake = () => {
    for (const resolve of sleepers) resolve();
    sleepers = [];
  };
  const end = (how: typeof ending) => {
    ending ??= how;
    wake();
  };
  const push = (chunk: Chunk) => {
    if (!ending) waiting.push(chunk);
    if (sleepers.length > 0) wake();
  };
  const produced = produce(push, controller.signal).then(
    () => end("done"),
    (error: unknown) => end({ error }),
  );

  async function next(): Promise<IteratorResult<Chunk, undefined>> {
    while (read === unread.length) {
      if (waiting.length > 0) [unread, waiting, read] = [waiting, [], 0];
      else if (ending === "done") return { done: true, value: undefined };
      else if (ending) throw ending.error;
      else await new Promise<void>((resolve) => sleepers.push(resolve));
    }
    return { done: false, value: unread[read++] as Chunk };
  }

  async function leave(): Promise<IteratorResult<Chunk, undefined>> {
    const wasRunning = !ending;
    [unread, waiting, read] = [[], [], 0];
    end("done");
    if (wasRunning) controller.abort();
    await produced;
    return { done: true, value: undefined };
  }

  const source: UnderlyingDefaultSource<Chunk> = {
    async pull(stream) {
      const result = await next();
      if (result.done) stream.close();
      else stream.enqueue(result.value);
    },
    cancel: async () => void (await leave()),
  };
  // Iteration goes around the ReadableStream, which is slow, and which Safari cannot iterate.
  const stream = Object.assign(new ReadableStream(source, { highWaterMark: 0 }), {
    next,
    return: leave,
    [Symbol.asyncIterator]: () => stream,
  });
  return stream as ChunkStream<Chunk>;
}
