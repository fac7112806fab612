// A back end as `src/web/saver/adapter.rs` sees it. Rust trusts these answers, so they are checked here.
import { errorOf, StorageError } from "../errors.js";
import type { Backend, LogEntry, LogPosition } from "./backend.js";

type NativePosition = [incarnation: number, row: number];
type NativeHead = [end: NativePosition, first: number, updated: number, summary: Uint8Array];

const METHODS = ["head", "read", "write", "list"] as const;

export function toBackend<Given extends Backend>(given: Given): Given {
  if (METHODS.every((method) => typeof given?.[method] === "function")) return given;
  throw errorOf("INVALID_ARGUMENT", `A back end needs the methods ${METHODS.join(", ")}.`);
}

function demand(isMet: boolean, what: string): void {
  if (!isMet) throw new StorageError(`The back end must give ${what}: see docs/databases.md.`, "INVALID_ARGUMENT");
}

// Not `instanceof`, which fails across realms, as under Jest.
const isBytes = (value: unknown) => ArrayBuffer.isView(value) && (value as Uint8Array).BYTES_PER_ELEMENT === 1;

const toPosition = ([incarnation, row]: NativePosition): LogPosition => ({ incarnation, row });

function fromEntries(entries: LogEntry[]): unknown[] {
  demand(Array.isArray(entries), "an array from list()");
  return entries.map((entry) => {
    const { end, first, updated, summary } = entry?.head ?? {};
    const numbers = [end?.incarnation, end?.row, first, updated];
    demand(
      typeof entry?.log === "string" && numbers.every(Number.isSafeInteger) && isBytes(summary),
      "heads as they were written, with numbers and a Uint8Array",
    );
    return [entry.log, ...numbers, summary];
  });
}

function asFault(cause: unknown): never {
  if (cause instanceof StorageError) throw cause;
  const reason = cause instanceof Error ? cause.message : "it threw something that is not an Error";
  throw errorOf("STORAGE_UNAVAILABLE", `The back end failed: ${reason}`, { cause });
}

function adapt(backend: Backend) {
  const operations = {
    async head(log: string) {
      const head = await backend.head(log);
      return fromEntries(head ? [{ log, head }] : []);
    },
    async read(log: string, start: number, end: number) {
      const rows = await backend.read(log, start, end);
      demand(Array.isArray(rows) && rows.every(isBytes), "an array of Uint8Arrays from read()");
      return rows;
    },
    async write(log: string, expect: NativePosition | undefined, rows: Uint8Array[], head: NativeHead | undefined) {
      const isApplied = await backend.write({
        log,
        expect: expect && toPosition(expect),
        rows,
        head: head && { end: toPosition(head[0]), first: head[1], updated: head[2], summary: head[3] },
      });
      demand(typeof isApplied === "boolean", "true or false from write()");
      return [isApplied];
    },
    prefixed: async (prefix: string) => fromEntries(await backend.list({ prefix })),
    recent: async (limit: number, before: [updated: number, log: string] | undefined) =>
      fromEntries(await backend.list({ limit, before: before && { updated: before[0], log: before[1] } })),
  };
  return {
    ask: (operation: keyof typeof operations, args: unknown[]): Promise<unknown[]> =>
      Reflect.apply(operations[operation], undefined, args).catch(asFault),
  };
}

/** The name of an IndexedDB database, a back end, or nothing for memory. */
export type Place = string | Backend | undefined;

/** The two arguments by which Rust is told of a place. */
export const toNativePlace = (place: Place): [database: string | undefined, adapter: object | undefined] =>
  typeof place === "object" ? [undefined, adapt(place)] : [place, undefined];
