import pg from "pg";
import { ThreadkeepError } from "../api/index.js";
import { DatabaseSaver, DatabaseStore, type SaverOptions, type StoreOptions } from "./common/database.js";
import { PATIENCE_MS } from "./common/faults.js";
import { PostgresBackend, type PostgresPool } from "./postgres/backend.js";

export type { PostgresPool };

interface InSchema {
  /** Where the tables go. It is created if it is missing. The default is `public`. */
  schema?: string;
}

export type PostgresSaverOptions = SaverOptions & InSchema;
export type PostgresStoreOptions = StoreOptions & InSchema;

function open(url: string): PostgresPool {
  // The driver would take a missing URL for a server on this host.
  if (typeof url !== "string" || !/^(postgres(ql)?:\/\/|socket:|\/)/.test(url))
    throw new ThreadkeepError("PostgreSQL needs a URL, such as postgres://user:password@host:5432/database.");
  return new pg.Pool({
    connectionString: url,
    allowExitOnIdle: true,
    // These drop a connection that has gone silent, so that the next attempt gets a new one.
    connectionTimeoutMillis: PATIENCE_MS,
    query_timeout: PATIENCE_MS,
  });
}

/** Keeps threads in PostgreSQL, through pg. */
export class PostgresSaver extends DatabaseSaver {
  /** The options may also come third, as in LangGraph.js. */
  constructor(pool: PostgresPool, options?: PostgresSaverOptions, laterOptions?: PostgresSaverOptions) {
    const { schema, ...others } = { ...options, ...laterOptions };
    super((space) => new PostgresBackend(pool, space, schema), others);
  }

  static fromConnString(url: string, options?: PostgresSaverOptions): PostgresSaver {
    return new PostgresSaver(open(url), options);
  }
}

/** Keeps long-term values in PostgreSQL. It can share a pool with a saver. */
export class PostgresStore extends DatabaseStore {
  constructor(pool: PostgresPool, { schema, ...others }: PostgresStoreOptions = {}) {
    super((space) => new PostgresBackend(pool, space, schema), others);
  }

  static fromConnString(url: string, options?: PostgresStoreOptions): PostgresStore {
    return new PostgresStore(open(url), options);
  }
}
