import { PostgresSaver, PostgresStore } from "threadkeep/postgres";
import { RedisSaver, RedisStore } from "threadkeep/redis";
import { SqliteSaver, SqliteStore } from "threadkeep/sqlite";
import { startPostgres, startRedis, startSqlite } from "./databases.mjs";

export const drivers = {
  SQLite: { start: startSqlite, Saver: SqliteSaver, Store: SqliteStore },
  PostgreSQL: { start: startPostgres, Saver: PostgresSaver, Store: PostgresStore },
  Redis: { start: startRedis, Saver: RedisSaver, Store: RedisStore },
};
