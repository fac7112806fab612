// One call to the provider, with its key and its errors' causes kept out of what a page gets.
import { Refused } from "./events.js";
import type { ModelCall } from "./model-call.js";
import type { Visit } from "./visit.js";

/** What a wrong key, model or URL gets, other than a redirect. */
const SET_UP_WRONGLY = [401, 403, 404, 405];
const OVERFLOW = /context.(length|size|limit)|prompt is too long|maximum number of tokens/i;
const IS_FINISHED = /"(finish|stop)_reason":\s*"(?!error")[^"]/;
const SAYS_SOMETHING = /"(content|text)":\s*"(\s|\\n)*(?!\\n)[^"\s]|"tool_(calls":\s*\[\s*\{|use")/;
const TOKEN_COUNT = /"(prompt|completion|input|output|total|cache_(?:creation|read)_input)_tokens":\s*(\d{1,9})/g;

function isError(event: string): boolean {
  if (!event.includes("error")) return false;
  try {
    // An `error` deeper inside, as in the results of a content filter, is not the reply's.
    return /^(event:\s*)?error\b/m.test(event) || Boolean(JSON.parse(event.slice(event.indexOf("{"))).error);
  } catch {
    return false;
  }
}

/** A provider's stream, and what it has turned out to hold. */
export class ProviderReply {
  #isFinished = false;
  #saysSomething = false;
  readonly #counts = new Map<string, number>();

  private constructor(
    readonly visit: Visit,
    readonly body: NonNullable<Response["body"]>,
  ) {}

  static async request(visit: Visit, { url, headers, body }: ModelCall, signal: AbortSignal): Promise<ProviderReply> {
    // A redirect would take the key to another host.
    const response = await fetch(url, { method: "POST", headers, body, signal, redirect: "manual" }).catch((cause) => {
      if (signal.reason instanceof Refused) throw signal.reason;
      visit.fail(cause);
      throw new Refused(502, "model_unreachable", "The model could not answer.");
    });
    const { ok, status } = response;
    if (ok && response.body) return new ProviderReply(visit, response.body);
    const text = redact(visit, await response.text().catch(() => ""));
    const asked = `${url.split("?")[0]}${visit.options.model.apiKey ? "" : ", asked with no apiKey,"}`;
    visit.fail(`${asked} answered ${status}: ${text.slice(0, 1000)}`);
    if (OVERFLOW.test(text)) throw new Refused(400, "context_length_exceeded", "The conversation is too long.");
    const wait = response.headers.get("retry-after")?.match(/^\d+$/)?.[0];
    const shown = status === 429 ? 429 : status >= 500 ? 503 : 424;
    const isSetUpWrongly = status < 400 || SET_UP_WRONGLY.includes(status);
    const words = isSetUpWrongly ? "The shop's server is set up wrongly." : "The model could not answer.";
    throw new Refused(
      shown,
      "model_failed",
      `${words} The server's log has the cause.`,
      wait ? { "retry-after": wait } : {},
    );
  }

  /** Whether it is worth giving again. */
  get isWhole(): boolean {
    return this.#isFinished && this.#saysSomething;
  }

  /** A count from a reply that was cut is too low, so there is none. */
  get tokens(): number | undefined {
    const count = (kind: string) => this.#counts.get(kind) ?? 0;
    // Gateways give a count under both protocols' names, often with zeros under one.
    const input = Math.max(count("prompt"), count("input") + count("cache_creation_input") + count("cache_read_input"));
    const output = Math.max(count("completion"), count("output"));
    return this.#isFinished && input > 0 && output > 0 ? Math.max(input + output, count("total")) : undefined;
  }

  /** Only whole events are passed on, so that neither a heartbeat nor a cut falls inside one. */
  async read(pass: (events: string) => void): Promise<void> {
    const [reader, decoder] = [this.body.getReader(), new TextDecoder()];
    let unsent = "";
    for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
      const events = (unsent + decoder.decode(chunk.value, { stream: true })).split(/(?<=\n\r?\n)/);
      unsent = /\n\r?\n$/.test(events.at(-1) as string) ? "" : (events.pop() as string);
      if (events.length > 0) pass(events.map((event) => this.#vet(event)).join(""));
    }
    if (/^data:/m.test(unsent) || isError(unsent)) pass(this.#vet(unsent));
  }

  #vet(raw: string): string {
    const event = redact(this.visit, raw);
    if (isError(event)) {
      this.#saysSomething = false;
      this.visit.fail(`The provider failed in mid-reply: ${event.slice(0, 1000)}`);
      const error = { code: OVERFLOW.test(event) ? "context_length_exceeded" : 503, message: "The model failed." };
      return `event: error\ndata: ${JSON.stringify({ type: "error", error })}\n\n`;
    }
    this.#isFinished ||= IS_FINISHED.test(event);
    this.#saysSomething ||= SAYS_SOMETHING.test(event);
    if (event.includes('"usage"')) {
      for (const [, kind = "", count] of event.matchAll(TOKEN_COUNT))
        this.#counts.set(kind, Math.max(this.#counts.get(kind) ?? 0, Number(count)));
    }
    return event;
  }
}

function redact({ options }: Visit, text: string): string {
  const key = options.model.apiKey?.trim() ?? "";
  // A placeholder such as "x" is no secret, and removing it would garble the reply.
  return key.length >= 8 ? text.replaceAll(key, "[hidden]") : text;
}
