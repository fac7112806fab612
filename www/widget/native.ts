// The `Desk` of `src/chat/`, with types.
import { NativeDesk } from "#wasm";
import { call } from "../api/wasm.js";
import type { Bubble, ShownReceipt } from "./bubble.js";

export interface Failure {
  code: string;
  message: string;
}

export interface View {
  isOpening?: boolean;
  conversation?: string;
  /** Counts of bubbles. Those that are not `saved` come last. */
  total?: number;
  saved?: number;
  replies?: number;
  /** What the agent is doing: `thinking`, `applying`, `offline`, or a tool's name. */
  activity?: string;
  failure?: Failure;
  /** Why the conversation is in memory only. */
  unsaved?: string;
  /** Some conversation, this one or another, has work in hand, or the server is owed a deletion. */
  isBusy?: boolean;
}

export interface Page {
  bubbles: Bubble[];
  /** The URLs that the shop's data has given. */
  links: string[];
}

export interface Entry {
  id: string;
  title: string;
  updated: number | null;
}

/** What the server says of a visitor. */
export interface Identity {
  visitor: string;
  protocol: string;
  tools: string[];
  syncs: boolean;
}

export interface DeskSettings {
  endpoint: string;
  session: Identity;
  envelope: { release: number; guest: string | undefined; locale: string };
  /** Without one, conversations are kept in memory. */
  database?: string;
  guestDatabase?: string | undefined;
  name?: string;
  expireAfterMs?: number | undefined;
}

/** Keeps what the server has yet to hear of, as the JSON text of an object. */
export interface Deletions {
  text: string;
}

interface Questions {
  view(): View;
  page(start: number, end: number): Page | null;
  conversations(): Entry[];
  /** Where each node may lead. */
  routes(): Record<string, string[]>;
  overhear(gossip: object): null;
  retry(): null;
  refresh(): null;
  setLocale(locale: string): null;
}

interface Actions {
  send(text: string, page: string): null;
  answer(card: string, isConfirmed: boolean): null;
  stop(): null;
  lookUp(number: string, email: string): boolean;
  handOff(email: string, message: string): { ticket: ShownReceipt; isOld?: boolean };
  rate(message: string, rating: "up" | "down"): null;
  switch(conversation?: string): null;
  delete(conversation?: string): null;
  tellDeletions(): null;
  handOver(): null;
  rerun(thread: string, checkpoint: string | undefined, answers: unknown): null;
}

export type DeskListener = (kind: "view" | "appended" | "gossip", text: string) => void;

/** The wasm must be there before one is made. */
export class Desk {
  #native: NativeDesk | undefined;

  constructor(
    settings: DeskSettings,
    send: (request: Request) => Promise<Response>,
    listener: DeskListener,
    deletions: Deletions = { text: "{}" },
  ) {
    // Rust has returned by the time that the listener runs.
    const tell: DeskListener = (kind, text) => queueMicrotask(() => this.#native && listener(kind, text));
    const fetch = (url: string, init: RequestInit) => send(new Request(url, init));
    this.#native = new NativeDesk(JSON.stringify(settings), fetch, tell, deletions);
  }

  /** A desk that is closed answers `undefined`. */
  ask<Name extends keyof Questions>(name: Name, ...given: Parameters<Questions[Name]>) {
    return this.#native && (JSON.parse(this.#native.ask(name, JSON.stringify(given))) as ReturnType<Questions[Name]>);
  }

  /** Rejects with an error that has a `code`. */
  async act<Name extends keyof Actions>(name: Name, ...given: Parameters<Actions[Name]>) {
    const closed = '{ "error": { "code": "closed", "message": "The visitor has changed." } }';
    const outcome = await call<string>(async () => this.#native?.act(name, JSON.stringify(given)) ?? closed);
    const { value, error } = JSON.parse(outcome) as { value: ReturnType<Actions[Name]>; error?: Failure };
    if (error) throw Object.assign(new Error(error.message), error);
    return value;
  }

  close(): void {
    this.#native?.free();
    this.#native = undefined;
  }
}
