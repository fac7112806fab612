import type { Strings } from "./strings/en.js";

export type { Strings };

/** The `detail` of each event. Its name on the element is `threadkeep-` and the key. */
export interface ChatEvents {
  /** The element's methods can be called. */
  ready: null;
  /** A message is in the conversation. A reply counts once it is whole. */
  message: { id: string; from: "shopper" | "assistant"; text: string };
  unread: { count: number };
  feedback: { id: string; rating: "up" | "down" };
  handoff: { reference: string };
  error: { code: string; message: string };
  /** The visitor or the current conversation has changed. */
  conversation: { id: string | undefined };
}

export type ChatEventMap = { [Name in keyof ChatEvents as `threadkeep-${Name}`]: CustomEvent<ChatEvents[Name]> };

type Token = string | null | undefined;

export interface ChatProperties {
  /** Where the handler is mounted. By default `/support`. */
  endpoint: string | undefined;
  heading: string | undefined;
  /** Gives this element a current conversation of its own. */
  thread: string | undefined;
  /** By default, the system's. */
  theme: "light" | "dark" | undefined;
  /** Hosts that replies may link to, besides the page's own and the endpoint's, with spaces between. */
  hosts: string | undefined;
  /** What the agent is told of this page, with each message. */
  context: string | object | undefined;
  /** Sent as `Authorization: Bearer`, for the handler's `identify`. */
  token: Token | (() => Token | Promise<Token>);
  strings: Partial<Strings> | undefined;
  /** Questions to offer in an empty conversation. */
  suggestions: string[] | undefined;
}

/** @internal The element, as its panel sees it. */
export interface Host extends HTMLElement, ChatProperties {
  readonly url: string;
  readonly locale: string;
  close(): Promise<void>;
  emit<Name extends keyof ChatEvents>(name: Name, detail: ChatEvents[Name]): void;
  showUnread(count: number): void;
}
