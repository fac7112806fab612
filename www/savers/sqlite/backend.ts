import { type LogEntry, type LogHead, type LogListing, type LogWrite, ThreadkeepError } from "../../api/index.js";
import { batched } from "../common/batch.js";
import { afterPrefix, type EntryColumns, type HeadColumns, NEWEST, toEntry, toHead } from "../common/columns.js";
import type { Database } from "../common/database.js";
import { type DriverError, type FaultCode, fault, PATIENCE_MS } from "../common/faults.js";

interface Statement {
  raw(): Statement;
  pluck(): Statement;
  run(...parameters: unknown[]): unknown;
  get(...parameters: unknown[]): unknown;
  all(...parameters: unknown[]): unknown[];
}

/** What is used of a better-sqlite3 `Database`. */
export interface SqliteDatabase {
  readonly inTransaction: boolean;
  prepare(sql: string): Statement;
  exec(sql: string): unknown;
  close(): unknown;
}

const SCHEMA = `
  PRAGMA journal_mode = WAL;
  CREATE TABLE IF NOT EXISTS threadkeep_heads (
    id INTEGER PRIMARY KEY,
    space TEXT NOT NULL,
    log BLOB NOT NULL,
    incarnation INTEGER NOT NULL,
    next_row INTEGER NOT NULL,
    first_row INTEGER NOT NULL,
    updated INTEGER NOT NULL,
    summary BLOB NOT NULL,
    UNIQUE (space, log)
  );
  CREATE INDEX IF NOT EXISTS threadkeep_recent ON threadkeep_heads (space, updated, log);
  CREATE TABLE IF NOT EXISTS threadkeep_rows (
    head INTEGER NOT NULL,
    number INTEGER NOT NULL,
    data BLOB NOT NULL,
    PRIMARY KEY (head, number)
  ) WITHOUT ROWID;`;

const HEAD = "incarnation, next_row, first_row, updated, summary";
const IN_SPACE = "FROM threadkeep_heads WHERE space = ?";
const MAX_PAUSE_MS = 20;

function prepare(database: SqliteDatabase) {
  database.exec(SCHEMA);
  const statement = (sql: string) => database.prepare(sql);
  return {
    head: statement(`SELECT ${HEAD} ${IN_SPACE} AND log = ?`).raw(),
    prefixed: statement(`SELECT log, ${HEAD} ${IN_SPACE} AND log >= ? AND log < ?`).raw(),
    recent: statement(
      `SELECT log, ${HEAD} ${IN_SPACE} AND (updated, log) < (?, ?) ORDER BY updated DESC, log DESC LIMIT ?`,
    ).raw(),
    rows: statement(
      `SELECT data FROM threadkeep_rows
       WHERE head = (SELECT id ${IN_SPACE} AND log = ?) AND number >= ? AND number < ? ORDER BY number`,
    ).pluck(),
    begin: statement("BEGIN IMMEDIATE"),
    commit: statement("COMMIT"),
    find: statement(`SELECT id, incarnation, next_row, first_row ${IN_SPACE} AND log = ?`).raw(),
    create: statement(
      `INSERT INTO threadkeep_heads (${HEAD}, space, log) VALUES (?, ?, ?, ?, ?, ?, ?) RETURNING id`,
    ).pluck(),
    update: statement(`UPDATE threadkeep_heads SET (${HEAD}) = (?, ?, ?, ?, ?) WHERE id = ?`),
    remove: statement("DELETE FROM threadkeep_heads WHERE id = ?"),
    append: statement("INSERT INTO threadkeep_rows VALUES (?, ?, ?)"),
    discard: statement("DELETE FROM threadkeep_rows WHERE head = ? AND number < ?"),
  };
}

type Statements = ReturnType<typeof prepare>;

function classify({ code = "" }: DriverError): FaultCode {
  if (/^SQLITE_(FULL|TOOBIG)/.test(code)) return "STORAGE_FULL";
  return /^SQLITE_(BUSY|LOCKED|IOERR|PROTOCOL)/.test(code) ? "STORAGE_UNAVAILABLE" : "STORAGE_DENIED";
}

export class SqliteBackend implements Database {
  readonly #database: SqliteDatabase;
  readonly #space: string;
  #statements: Statements | undefined;

  constructor(database: SqliteDatabase, space: string) {
    if (typeof database?.prepare !== "function")
      throw new ThreadkeepError("Pass a better-sqlite3 Database, or give a path to fromConnString().");
    this.#database = database;
    this.#space = space;
  }

  setup(): Promise<void> {
    return this.#whenFree(() => {});
  }

  async end(): Promise<void> {
    this.#database.close();
  }

  head(log: string): Promise<LogHead | undefined> {
    return this.#whenFree((sql) => {
      const found = sql.head.get(this.#space, Buffer.from(log)) as HeadColumns | undefined;
      return found && toHead(found);
    });
  }

  read(log: string, start: number, end: number): Promise<Uint8Array[]> {
    return this.#whenFree((sql) => sql.rows.all(this.#space, Buffer.from(log), start, end) as Uint8Array[]);
  }

  list(listing: LogListing): Promise<LogEntry[]> {
    const find = (sql: Statements) => {
      if ("prefix" in listing)
        return sql.prefixed.all(this.#space, Buffer.from(listing.prefix), afterPrefix(listing.prefix));
      const { limit, before = NEWEST } = listing;
      return sql.recent.all(this.#space, before.updated, Buffer.from(before.log), limit);
    };
    return this.#whenFree((sql) => (find(sql) as EntryColumns[]).map(toEntry));
  }

  readonly write = batched((writes: LogWrite[]) =>
    this.#whenFree((sql) => {
      sql.begin.run();
      try {
        const applied = writes.map((write) => this.#apply(sql, write));
        sql.commit.run();
        return applied;
      } finally {
        if (this.#database.inTransaction) this.#database.exec("ROLLBACK");
      }
    }),
  );

  #apply(sql: Statements, { log, expect, rows, head }: LogWrite): boolean {
    const name = Buffer.from(log);
    let [id, incarnation, next, first = 0] =
      (sql.find.get(this.#space, name) as unknown[] | undefined)?.map(Number) ?? [];
    if (incarnation !== expect?.incarnation || next !== expect?.row) return false;
    if (!head) {
      sql.discard.run(id, next);
      sql.remove.run(id);
      return true;
    }
    const columns = [head.end.incarnation, head.end.row, head.first, head.updated, head.summary];
    if (id === undefined) id = Number(sql.create.get(...columns, this.#space, name));
    else sql.update.run(...columns, id);
    if (head.first > first) sql.discard.run(id, head.first);
    for (const [index, row] of rows.entries()) sql.append.run(id, head.end.row - rows.length + index, row);
    return true;
  }

  /** Waits for other connections' locks, and for a transaction of the user's on this one, which could be rolled back. */
  async #whenFree<T>(work: (sql: Statements) => T): Promise<T> {
    const deadline = performance.now() + PATIENCE_MS;
    for (let pause = 1; ; pause = Math.min(2 * pause, MAX_PAUSE_MS)) {
      try {
        if (this.#database.inTransaction)
          throw Object.assign(new Error("the connection is inside a transaction"), { code: "SQLITE_BUSY" });
        this.#statements ??= prepare(this.#database);
        return work(this.#statements);
      } catch (thrown) {
        const error = thrown as DriverError;
        if (!error.code?.startsWith("SQLITE_BUSY") || performance.now() > deadline)
          throw fault("SQLite", classify(error), error);
      }
      await new Promise((resolve) => setTimeout(resolve, pause));
    }
  }
}
