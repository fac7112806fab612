// Asks the server who is there, and keeps that visitor's conversation open.
import { NativeChat } from "#wasm";
import { call, ready } from "../api/wasm.js";

export type Bubble = [id: string, isShopper: boolean, text: string, isPending: boolean];
export type ChatChange =
  ["view", Bubble[], isWorking: boolean, failure: string | undefined] | ["appended", id: string, text: string];

const SESSION_TIMEOUT_MS = 15_000;

export class Session {
  #visitor: string | undefined;
  #chat: NativeChat | undefined;
  #checking: Promise<NativeChat | undefined> | undefined;
  #isClosed = false;

  constructor(
    readonly endpoint: string,
    readonly thread: string,
    readonly listener: (change: ChatChange) => void,
  ) {}

  /** Nothing is shown until the server has said whose conversation it is. */
  check(): Promise<NativeChat | undefined> {
    this.#checking ??= this.#identify()
      .catch((error: { code?: string }) => {
        if (!this.#chat && !this.#isClosed) this.listener(["view", [], false, error.code ?? "SERVER_UNREACHABLE"]);
        return this.#chat;
      })
      .finally(() => {
        this.#checking = undefined;
      });
    return this.#checking;
  }

  async #identify(): Promise<NativeChat | undefined> {
    const url = new URL(this.endpoint);
    url.searchParams.set("action", "session");
    const [response] = await Promise.all([
      fetch(url, { method: "POST", signal: AbortSignal.timeout(SESSION_TIMEOUT_MS) }),
      ready(),
    ]);
    if (!response.ok) throw new Error(`The server answered ${response.status}.`);
    const { visitor, protocol } = (await response.json()) as { visitor: string; protocol: string };
    if (visitor !== this.#visitor && !this.#isClosed) {
      this.#chat?.free();
      this.listener(["view", [], false, undefined]);
      const hear = (change: ChatChange) => this.#visitor === visitor && !this.#isClosed && this.listener(change);
      this.#visitor = visitor;
      this.#chat = new NativeChat(this.endpoint, visitor, protocol, this.thread, hear);
    }
    return this.#chat;
  }

  /** Resolves once the message is saved. */
  async send(text: string): Promise<void> {
    const chat = this.#chat ?? (await this.check());
    if (!chat) throw Object.assign(new Error("The server cannot be reached."), { code: "SERVER_UNREACHABLE" });
    await call(() => chat.send(text));
  }

  async retry(): Promise<void> {
    (await this.check())?.retry();
  }

  close(): void {
    this.#isClosed = true;
    this.#chat?.free();
    this.#chat = undefined;
  }
}
