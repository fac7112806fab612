// A model's reply, read to its end whether or not a page is listening, so that the next page can rejoin it.

const HEARTBEAT_MS = 15_000;
const IS_FINISHED = /"(finish|stop)_reason":\s*"(?!error")[^"]/;
const SAYS_SOMETHING = /"(content|text)":\s*"\s*[^"\s]|"tool_(calls|use)"/;

const encoder = new TextEncoder();

export class Reply {
  /** Whether the reply turned out whole, and worth giving again. */
  readonly isGood: Promise<boolean>;
  readonly #events: string[] = [];
  #isOver = false;
  readonly #listeners = new Set<() => void>();

  constructor(body: NonNullable<Response["body"]>, redact: (text: string) => string) {
    this.isGood = this.#read(body, redact);
  }

  async #read(body: NonNullable<Response["body"]>, redact: (text: string) => string): Promise<boolean> {
    const reader = body.pipeThrough(new TextDecoderStream()).getReader();
    let unsent = "";
    try {
      for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
        // Only whole events go out, so that neither a heartbeat nor a cut falls inside one.
        const events = (unsent + chunk.value).split(/(?<=\n\r?\n)/);
        unsent = /\n\r?\n$/.test(events.at(-1) as string) ? "" : (events.pop() as string);
        this.#add(redact(events.join("")));
      }
      this.#add(redact(unsent));
    } catch {
      // The page sees a reply with no ending, and asks again.
    }
    this.#isOver = true;
    this.#add("");
    const text = this.#events.join("");
    return IS_FINISHED.test(text) && SAYS_SOMETHING.test(text);
  }

  #add(text: string): void {
    if (text) this.#events.push(text);
    for (const listener of this.#listeners) listener();
  }

  /** The reply from its start. */
  stream(): ReadableStream<Uint8Array> {
    let leave = () => {};
    return new ReadableStream({
      start: (controller) => {
        let sent = 0;
        const heartbeat = setInterval(() => controller.enqueue(encoder.encode("\n")), HEARTBEAT_MS);
        const catchUp = () => {
          if (sent < this.#events.length) controller.enqueue(encoder.encode(this.#events.slice(sent).join("")));
          sent = this.#events.length;
          if (!this.#isOver) return;
          leave();
          controller.close();
        };
        leave = () => {
          clearInterval(heartbeat);
          this.#listeners.delete(catchUp);
        };
        this.#listeners.add(catchUp);
        catchUp();
      },
      cancel: () => leave(),
    });
  }
}
