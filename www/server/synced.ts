// Customers' conversations in a saver's database. Each is a log whose rows are records that a page wrote.
import * as v from "valibot";
import type { Backend, LogEntry, LogHead } from "../api/storage/backend.js";
import type { Customer } from "./shop.js";
import { DAY_MS } from "./time.js";
import { visitorOf } from "./visit.js";

/** A `SqliteSaver`, `PostgresSaver`, `RedisSaver` or `BackendSaver` that holds nothing else. */
export interface SyncSaver {
  backend: Backend;
}

export interface SyncedConversation {
  id: string;
  updatedAt: Date;
  /** A page wrote all of this, the assistant's words too, so any of it may be forged. */
  writtenBy: "page";
  messages: { from: "shopper" | "assistant"; text: string }[];
}

/** A device that stays away for longer than this may bring a deleted conversation back. */
const KEEP_MARKER_MS = 400 * DAY_MS;
const ALL = "conversation/";

const [encoder, decoder] = [new TextEncoder(), new TextDecoder()];

/** @internal */
export const prefixOf = (visitor: string) => `${ALL}${visitor}/`;

/** @internal A head's summary is the size of its rows, and when it began. A deleted conversation's is empty. */
export const isMarker = ({ summary }: LogHead) => summary.length === 0;

/** @internal */
export const summaryOf = ({ summary }: LogHead): { bytes: number; created: number } =>
  JSON.parse(decoder.decode(summary));

const newEnd = () => ({ incarnation: Math.floor(Math.random() * 2 ** 53), row: 0 });

/** @internal False if the log has moved on from `head`. */
export function append(backend: Backend, log: string, head: LogHead | undefined, row: Uint8Array): Promise<boolean> {
  const end = head?.end ?? newEnd();
  const { bytes, created } = head ? summaryOf(head) : { bytes: 0, created: Date.now() };
  const summary = encoder.encode(JSON.stringify({ bytes: bytes + row.length, created }));
  const next = { end: { ...end, row: end.row + 1 }, first: 0, updated: Date.now(), summary };
  return backend.write({ log, expect: head?.end, rows: [row], head: next });
}

function mark(backend: Backend, log: string, head: LogHead | undefined): Promise<boolean> {
  const end = head?.end ?? newEnd();
  // The end moves, so that a push which is already on its way is refused.
  const marker = { end: { ...newEnd(), row: end.row }, first: end.row, updated: Date.now(), summary: new Uint8Array() };
  return backend.write({ log, expect: head?.end, rows: [], head: marker });
}

/** @internal Deletes the rows, and leaves a marker for other devices to follow. */
export async function bury(backend: Backend, log: string): Promise<void> {
  for (;;) {
    const head = await backend.head(log);
    if ((head && isMarker(head)) || (await mark(backend, log, head))) return;
  }
}

/** @internal A request that was delayed by `ageMs` spares the conversations that have begun since. */
export async function buryAll(backend: Backend, visitor: string, ageMs = 0): Promise<void> {
  for (const { log, head } of await liveLogs(backend, visitor))
    if (ageMs === 0 || summaryOf(head).created <= Date.now() - ageMs) await bury(backend, log);
}

async function liveLogs(backend: Backend, visitor: string): Promise<LogEntry[]> {
  return (await backend.list({ prefix: prefixOf(visitor) })).filter(({ head }) => !isMarker(head));
}

const Spoken = v.object({
  $: v.picklist(["human", "ai"]),
  content: v.pipe(v.string(), v.nonEmpty()),
  additional_kwargs: v.optional(v.object({ note: v.optional(v.unknown()) })),
});
const Batch = v.fallback(v.pipe(v.string(), v.parseJson(), v.array(v.unknown())), []);

function messagesOf(row: Uint8Array): SyncedConversation["messages"] {
  return v
    .parse(Batch, decoder.decode(row))
    .filter((message) => v.is(Spoken, message))
    .map(({ $, content, additional_kwargs }) => ({
      from: $ === "human" && !additional_kwargs?.note ? "shopper" : "assistant",
      text: content,
    }));
}

/** The shop's view of what its customers have synced through `createHandler({ saver })`. */
export class SyncedConversations {
  readonly #backend: Backend;

  constructor({ backend }: SyncSaver) {
    if (!backend) throw new TypeError("SyncedConversations takes the saver that the handler was given.");
    this.#backend = backend;
  }

  /** Newest first. */
  async read(customer: Customer): Promise<SyncedConversation[]> {
    const logs = await liveLogs(this.#backend, await visitorOf(customer));
    const read = async ({ log, head }: LogEntry): Promise<SyncedConversation> => ({
      id: log.slice(log.lastIndexOf("/") + 1),
      updatedAt: new Date(head.updated),
      writtenBy: "page",
      messages: (await this.#backend.read(log, 0, head.end.row)).flatMap(messagesOf),
    });
    return Promise.all(logs.sort((a, b) => b.head.updated - a.head.updated).map(read));
  }

  /** Erases all of a customer's conversations. Their devices erase theirs when they next sync. */
  async erase(customer: Customer): Promise<void> {
    await buryAll(this.#backend, await visitorOf(customer));
  }

  /** Erases every customer's conversations that have not changed for `idleMs`, and counts them. */
  async expire({ idleMs }: { idleMs: number }): Promise<number> {
    if (typeof idleMs !== "number" || !(idleMs >= 0)) throw new TypeError("idleMs must be a number of milliseconds.");
    const [backend, now] = [this.#backend, Date.now()];
    let count = 0;
    for (const { log, head } of await backend.list({ prefix: ALL })) {
      if (now - head.updated < (isMarker(head) ? KEEP_MARKER_MS : idleMs)) continue;
      if (isMarker(head)) await backend.write({ log, expect: head.end, rows: [], head: undefined });
      else if (await mark(backend, log, head)) count++;
    }
    return count;
  }
}
