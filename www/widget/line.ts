// The page's requests to the handler, with the shop's cookie or token.
import { RELEASE } from "../server/release.js";
import type { Identity } from "./native.js";
import type { Host } from "./types.js";

export const failure = (code: string, message: string) => Object.assign(new Error(message), { code });

export class Line {
  #lastToken: string | undefined;

  constructor(
    readonly host: () => Host,
    readonly endpoint: string,
  ) {}

  async #token(): Promise<string | undefined> {
    const { token } = this.host();
    return (typeof token === "function" ? await token() : token) || undefined;
  }

  /** A framework makes a new function at each render, so it is the token that is compared. */
  async hasNewToken(): Promise<boolean> {
    return (await this.#token()) !== this.#lastToken;
  }

  /** An error in the shop's `token` never makes a customer a guest: no request is sent. */
  async #authorised(request: Request): Promise<Request> {
    this.#lastToken = await this.#token();
    if (this.#lastToken) request.headers.set("authorization", `Bearer ${this.#lastToken}`);
    return request;
  }

  async send(request: Request): Promise<Response> {
    return fetch(await this.#authorised(request), { credentials: "include" });
  }

  /** Who is there, or `undefined` if no answer came. */
  async identify(timeoutMs: number): Promise<Identity | undefined> {
    const url = new URL(this.endpoint);
    url.searchParams.set("action", "session");
    const sent = {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ release: RELEASE }),
    };
    const request = await this.#authorised(new Request(url, sent));
    const response = await fetch(request, { credentials: "include", signal: AbortSignal.timeout(timeoutMs) }).catch(
      () => {},
    );
    const answer = await response?.json().catch(() => {});
    if (!response || typeof answer?.visitor === "string") return answer;
    const code = answer?.error?.code === "outdated" ? "outdated" : "shop_failed";
    throw failure(code, answer?.error?.message ?? `${url} answered ${response.status}. Is the handler mounted there?`);
  }
}
