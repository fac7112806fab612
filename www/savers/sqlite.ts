import Sqlite from "better-sqlite3";
import { ThreadkeepError } from "../api/index.js";
import { DatabaseSaver, DatabaseStore, type SaverOptions, type StoreOptions } from "./common/database.js";
import { fault } from "./common/faults.js";
import { SqliteBackend, type SqliteDatabase } from "./sqlite/backend.js";

export type { SaverOptions, SqliteDatabase, StoreOptions };

function open(location: string): SqliteDatabase {
  const path = typeof location === "string" && location.replace(/^sqlite:(\/\/)?/, "").trim();
  // The driver would take a missing path for a temporary database, and lose it on exit.
  if (!path) throw new ThreadkeepError('SQLite needs a path, such as "threads.db", or ":memory:".');
  try {
    // The driver's own wait for a lock would stop the event loop.
    return new Sqlite(path, { timeout: 0 });
  } catch (cause) {
    throw fault(`SQLite at ${path}`, "STORAGE_DENIED", cause as Error);
  }
}

/** Keeps threads in SQLite, through better-sqlite3. */
export class SqliteSaver extends DatabaseSaver {
  constructor(database: SqliteDatabase, options: SaverOptions = {}) {
    super((space) => new SqliteBackend(database, space), options);
  }

  /** Takes a path, `sqlite:PATH` or `:memory:`. */
  static fromConnString(location: string, options?: SaverOptions): SqliteSaver {
    return new SqliteSaver(open(location), options);
  }
}

/** Keeps long-term values in SQLite. It can share a file or a connection with a saver. */
export class SqliteStore extends DatabaseStore {
  constructor(database: SqliteDatabase, options: StoreOptions = {}) {
    super((space) => new SqliteBackend(database, space), options);
  }

  /** Takes a path, `sqlite:PATH` or `:memory:`. */
  static fromConnString(location: string, options?: StoreOptions): SqliteStore {
    return new SqliteStore(open(location), options);
  }
}
