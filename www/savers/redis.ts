import { DatabaseSaver, DatabaseStore, type SaverOptions, type StoreOptions } from "./common/database.js";
import { RedisBackend, type RedisClient } from "./redis/backend.js";
import { Connection } from "./redis/connection.js";

export type { RedisClient, SaverOptions, StoreOptions };

/** Keeps threads in Redis, through node-redis. It needs no modules. */
export class RedisSaver extends DatabaseSaver {
  /** Takes a client that is connected. */
  constructor(client: RedisClient, options: SaverOptions = {}) {
    super((space) => new RedisBackend(client, space, options.expireAfterMs), options);
  }

  static fromConnString(url: string, options?: SaverOptions): RedisSaver {
    return new RedisSaver(new Connection(url), options);
  }

  /** `fromConnString` and `setup`, under LangGraph.js's name. */
  static async fromUrl(url: string, options?: SaverOptions): Promise<RedisSaver> {
    const saver = RedisSaver.fromConnString(url, options);
    await saver.setup();
    return saver;
  }
}

/** Keeps long-term values in Redis. It can share a client with a saver. */
export class RedisStore extends DatabaseStore {
  /** Takes a client that is connected. */
  constructor(client: RedisClient, options: StoreOptions = {}) {
    super((space) => new RedisBackend(client, space), options);
  }

  static fromConnString(url: string, options?: StoreOptions): RedisStore {
    return new RedisStore(new Connection(url), options);
  }
}
