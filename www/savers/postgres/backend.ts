import { type LogEntry, type LogListing, type LogWrite, ThreadkeepError } from "../../api/index.js";
import { batched } from "../common/batch.js";
import { afterPrefix, type EntryColumns, NEWEST, toEntry } from "../common/columns.js";
import { type Database, toIdentifier } from "../common/database.js";
import { type DriverError, type Emitter, type FaultCode, fault, guard, surviveErrors } from "../common/faults.js";
import { statementsFor } from "./sql.js";

/** What is used of a pg `Pool`. */
export interface PostgresPool extends Emitter {
  readonly ending?: boolean;
  query(query: { text: string; values?: unknown[]; rowMode: "array" }): Promise<{ rows: unknown[][] }>;
  end(): Promise<void>;
}

/** An error from the server has a severity, and an SQLSTATE for its code. */
function classify({ code = "", severity }: DriverError & { severity?: string }): FaultCode {
  if (!severity) return "STORAGE_UNAVAILABLE";
  if (/^(53100|54)/.test(code)) return "STORAGE_FULL";
  // Connections, conflicts, resources, locks, shutdowns and I/O.
  return /^(08|40|53|55|57|58)/.test(code) ? "STORAGE_UNAVAILABLE" : "STORAGE_DENIED";
}

const attempt = guard("PostgreSQL", classify);

export class PostgresBackend implements Database {
  readonly #pool: PostgresPool;
  readonly #space: string;
  readonly #sql: ReturnType<typeof statementsFor>;
  #setUp: Promise<void> | undefined;

  constructor(pool: PostgresPool, space: string, schema = "public") {
    if (typeof pool?.query !== "function")
      throw new ThreadkeepError("Pass a pg Pool, or give a URL to fromConnString().");
    surviveErrors(pool);
    this.#pool = pool;
    this.#space = space;
    this.#sql = statementsFor(toIdentifier(schema, "schema"));
  }

  setup(): Promise<void> {
    this.#setUp ??= attempt(async () => {
      const [hasSchema, hasAll] = (await this.#pool.query({ text: this.#sql.inspect, rowMode: "array" })).rows[0] ?? [];
      if (!hasAll) await this.#pool.query({ text: this.#sql.create(Boolean(hasSchema)), rowMode: "array" });
    }).catch((error) => {
      this.#setUp = undefined;
      throw error;
    });
    return this.#setUp;
  }

  async end(): Promise<void> {
    if (!this.#pool.ending) await this.#pool.end();
  }

  readonly head = batched(async (logs: string[]) => {
    const found = await this.#query<EntryColumns>(this.#sql.heads, [logs.map((log) => Buffer.from(log))]);
    const heads = new Map(found.map(toEntry).map(({ log, head }) => [log, head]));
    return logs.map((log) => heads.get(log));
  });

  async read(log: string, start: number, end: number): Promise<Uint8Array[]> {
    return (await this.#query<[Uint8Array]>(this.#sql.rows, [Buffer.from(log), start, end])).map(([data]) => data);
  }

  async list(listing: LogListing): Promise<LogEntry[]> {
    const find = (text: string, ...values: unknown[]) => this.#query<EntryColumns>(text, values);
    if ("prefix" in listing)
      return (await find(this.#sql.prefixed, Buffer.from(listing.prefix), afterPrefix(listing.prefix))).map(toEntry);
    const { limit, before = NEWEST } = listing;
    return (await find(this.#sql.recent, before.updated, Buffer.from(before.log), limit)).map(toEntry);
  }

  readonly write = batched(async (writes: LogWrite[]) => {
    let rowCount = 0;
    const table = writes.map(({ log, expect, rows, head }) => {
      const low = rowCount + 1;
      rowCount += rows.length;
      const written = [head?.end.incarnation, head?.end.row, head?.first, head?.updated, head?.summary];
      return [Buffer.from(log), expect?.incarnation, expect?.row, ...written, low, rowCount];
    });
    const columns = table[0]?.map((_, column) => table.map((write) => write[column])) ?? [];
    const values = [writes.flatMap(({ rows }) => rows), ...columns];
    const refused = new Set((await this.#query<[unknown]>(this.#sql.write, values)).map(([place]) => Number(place)));
    return writes.map((_, index) => !refused.has(index + 1));
  });

  async #query<Row>(text: string, values: unknown[]): Promise<Row[]> {
    if (this.#pool.ending) throw fault("PostgreSQL", "STORAGE_DENIED", new Error("the pool has been closed"));
    await this.setup();
    return (await attempt(() => this.#pool.query({ text, values: [this.#space, ...values], rowMode: "array" })))
      .rows as Row[];
  }
}
