// Heads and names as the databases hold them. A name is its UTF-8 bytes, which keeps NUL, sorts the
// same everywhere, and means nothing to a collation or a pattern.
import type { LogEntry, LogHead } from "../../api/index.js";

/** A driver may give a 64-bit number as text or as a BigInt. */
export type HeadColumns = [incarnation: unknown, next: unknown, first: unknown, updated: unknown, summary: Uint8Array];
export type EntryColumns = [log: Uint8Array, ...HeadColumns];

export const toHead = ([incarnation, next, first, updated, summary]: HeadColumns): LogHead => ({
  end: { incarnation: Number(incarnation), row: Number(next) },
  first: Number(first),
  updated: Number(updated),
  summary,
});

export const toEntry = ([log, ...head]: EntryColumns): LogEntry => ({
  log: Buffer.from(log).toString(),
  head: toHead(head),
});

/** The names that start with `prefix` sort from it up to this, since UTF-8 has no byte 255. */
export const afterPrefix = (prefix: string): Uint8Array => Buffer.concat([Buffer.from(prefix), Uint8Array.of(255)]);

/** A listing with no cursor starts here. */
export const NEWEST = { updated: Number.MAX_SAFE_INTEGER, log: "" };
