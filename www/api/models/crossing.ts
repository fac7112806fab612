// How a model's settings, messages and `fetch` reach Rust.
import { type BaseMessage, ToolMessage } from "../messages/classes.js";
import { toCount } from "../storage/names.js";
import { toJsonBytes } from "../values/json.js";
import { Freezer, type Stored } from "../values/stored.js";

export type Fetch = (url: string, init: RequestInit) => Promise<Response>;
/** How Rust calls a `fetch`. A probe has no headers and no body. */
type Send = (url: string, init: RequestInit & { headers?: Headers; body?: Uint8Array }) => Promise<Response>;
export type Fetches = Send[];

const decoder = new TextDecoder();

/** Registers a user's `fetch`, which Rust then knows by its place. It gets plain headers, and a body of text. */
export function addFetch(fetches: Fetches, fetch: Fetch): number {
  const send: Send = async (url, { headers = [], body, ...init }) =>
    fetch(url, { ...init, headers: Object.fromEntries(headers), body: body && decoder.decode(body) });
  return fetches.push(send) - 1;
}

/** An optional count for Rust. `Infinity` would cross as `null`, and get the default. */
export const toLimit = (given: number | undefined, what: string, least: number): number | undefined =>
  given == null ? undefined : toCount(given, what, least);

/** What `read_request` in `src/web/model.rs` reads. */
export function toRequest(messages: BaseMessage[], settings?: object): Uint8Array {
  const stored = toStored(messages);
  return toJsonBytes({ ...settings, messages: stored }, stored);
}

/** Messages in their stored form. A tool's artifact is not for the model, and may be anything. */
export const toStored = (messages: BaseMessage[]): Stored =>
  new Freezer().freeze(
    messages.map((message) =>
      message instanceof ToolMessage ? new ToolMessage({ ...message, artifact: undefined }) : message,
    ),
  );
