// The one interface that a database implements. docs/databases.md explains it.

/** Where a log ends. */
export interface LogPosition {
  /** Tells a log from an earlier one of the same name. A whole number below 2^53. */
  incarnation: number;
  /** The number that the next row gets, below 2^32. */
  row: number;
}

export interface LogHead {
  end: LogPosition;
  /** The first row that is kept. */
  first: number;
  /** Since the Unix epoch: milliseconds to a thread's last change, or microseconds to an item's first put. */
  updated: number;
  summary: Uint8Array;
}

export interface LogWrite {
  log: string;
  /** Where the log must end now, or `undefined` if it must not exist. */
  expect: LogPosition | undefined;
  /** The rows to add, which may be none. The last gets the number `head.end.row - 1`. */
  rows: Uint8Array[];
  /** The new head: rows below its `first` are deleted. `undefined` deletes the log and all its rows. */
  head: LogHead | undefined;
}

export type LogListing =
  /** Every log whose name starts so, in no set order. */
  | { prefix: string }
  /** Up to `limit` logs by falling `updated`, then by falling name as UTF-8, starting below `before`. */
  | { limit: number; before?: { updated: number; log: string } | undefined };

export interface LogEntry {
  log: string;
  head: LogHead;
}

/**
 * Named logs of opaque rows. A name is well-formed text, and may be empty or hold NUL. Each method is atomic.
 *
 * What a method throws is taken for a passing fault and tried again, unless it is a `StorageError`
 * with another code than `STORAGE_UNAVAILABLE`.
 */
export interface Backend {
  head(log: string): Promise<LogHead | undefined>;
  /** The rows that exist from `start` up to, but not including, `end`, in order. */
  read(log: string, start: number, end: number): Promise<Uint8Array[]>;
  /** Applies the write if the log still ends where it expects, and says whether it did once that is durable. */
  write(write: LogWrite): Promise<boolean>;
  list(listing: LogListing): Promise<LogEntry[]>;
}
