// Passes model calls on, once each, within the day's budget, and with the key kept out of every answer.
import type { HandlerEvent, HandlerOptions } from "./options.js";
import { Reply } from "./reply.js";
import type { ModelCall } from "./steps.js";

const KEEP_REPLY_MS = 3 * 60_000;
const CALL_LIMIT_MS = 3 * 60_000;
const DAY_MS = 24 * 60 * 60_000;
/** Few scripts take more than a token for two bytes. */
const BYTES_A_TOKEN = 2;

/** A provider's error, as much of it as a page may know. */
interface Refusal {
  status: number;
  code: string;
  retryAfter?: string | null;
}

export async function sha256(text: string): Promise<string> {
  const bytes = new Uint8Array(await crypto.subtle.digest("SHA-256", new TextEncoder().encode(text)));
  return Array.from(bytes.subarray(0, 16), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

export class Relay {
  readonly #calls = new Map<string, Promise<Reply | Refusal>>();
  #spent = { day: 0, tokens: 0 };

  constructor(
    readonly options: HandlerOptions,
    readonly report: (event: HandlerEvent) => void,
  ) {}

  async answer(visitor: string, call: ModelCall): Promise<Response> {
    const id = await sha256(JSON.stringify([visitor, call.key, call.body]));
    const outcome = await (this.#calls.get(id) ?? this.#start(id, call));
    if (outcome instanceof Reply)
      return new Response(outcome.stream(), {
        headers: { "content-type": "text/event-stream", "x-accel-buffering": "no" },
      });
    const { status, code, retryAfter } = outcome;
    return Response.json(
      { error: { code, message: "The model could not answer." } },
      { status, headers: retryAfter ? { "retry-after": retryAfter } : {} },
    );
  }

  #start(id: string, call: ModelCall): Promise<Reply | Refusal> {
    const started = this.#reserve(call)
      ? this.#call(call)
      : Promise.resolve({ status: 429, code: "insufficient_quota" });
    const forget = () => this.#calls.delete(id);
    this.#calls.set(id, started);
    void started.then(async (outcome) => {
      if (!(outcome instanceof Reply && (await outcome.isGood))) return void forget();
      // Only Node's timers can be told not to keep the process alive.
      (setTimeout(forget, KEEP_REPLY_MS) as { unref?(): void }).unref?.();
    });
    return started;
  }

  #reserve({ body, maxTokens }: ModelCall): boolean {
    const day = Math.floor(Date.now() / DAY_MS);
    const tokens =
      (day === this.#spent.day ? this.#spent.tokens : 0) +
      maxTokens +
      new TextEncoder().encode(body).length / BYTES_A_TOKEN;
    if (tokens > this.options.dailyTokens) {
      this.report({ type: "model_failed", cause: "The day's budget of tokens is spent." });
      return false;
    }
    this.#spent = { day, tokens };
    return true;
  }

  async #call({ url, headers, body }: ModelCall): Promise<Reply | Refusal> {
    const key = this.options.model.apiKey?.trim() ?? "";
    // A placeholder such as "x" is no secret, and removing it would garble the reply.
    const redact = (text: string) => (key.length >= 8 ? text.replaceAll(key, "[hidden]") : text);
    try {
      const response = await fetch(url, {
        method: "POST",
        headers,
        body,
        redirect: "error",
        signal: AbortSignal.timeout(CALL_LIMIT_MS),
      });
      if (response.ok && response.body) return new Reply(response.body, redact);
      const text = redact(await response.text());
      this.report({ type: "model_failed", cause: `The provider answered ${response.status}: ${text.slice(0, 1000)}` });
      if (/context.(length|size|limit)|prompt is too long|maximum number of tokens/i.test(text))
        return { status: 400, code: "context_length_exceeded" };
      const isPassing = response.status === 429 || response.status >= 500;
      return {
        status: isPassing ? 503 : 424,
        code: "model_failed",
        retryAfter: response.headers.get("retry-after")?.match(/^\d+$/)?.[0],
      };
    } catch (cause) {
      this.report({ type: "model_failed", cause });
      return { status: 502, code: "model_unreachable" };
    }
  }
}
