const HEARTBEAT_MS = 15_000;

const encoder = new TextEncoder();

/** A stream of events to one page, which may leave at any time. */
export class Feed {
  readonly response: Response;
  #controller: ReadableStreamDefaultController<Uint8Array> | undefined;
  readonly #heartbeat = setInterval(() => this.send("\n"), HEARTBEAT_MS);

  constructor() {
    const body = new ReadableStream<Uint8Array>({
      start: (controller) => {
        this.#controller = controller;
      },
      cancel: () => this.#leave(),
    });
    this.response = new Response(body, { headers: { "content-type": "text/event-stream", "x-accel-buffering": "no" } });
  }

  get isOpen(): boolean {
    return this.#controller !== undefined;
  }

  send(events: string): void {
    if (events) this.#controller?.enqueue(encoder.encode(events));
  }

  close(): void {
    this.#controller?.close();
    this.#leave();
  }

  #leave(): void {
    clearInterval(this.#heartbeat);
    this.#controller = undefined;
  }
}
