import type { HandlerStore } from "./store.js";
import { within } from "./time.js";

/** A connected client from the `redis` package, or anything else that sends a command. */
export interface RedisClient {
  sendCommand(command: string[]): Promise<unknown>;
}

/** A client that has lost its server queues commands without limit. */
const TIMEOUT_MS = 3000;

const DELETE_IF = "if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('DEL', KEYS[1]) end";
const INCREMENT = "redis.call('SET', KEYS[1], 0, 'NX', 'PX', ARGV[2]) return redis.call('INCRBY', KEYS[1], ARGV[1])";
const PUSH = "redis.call('RPUSH', KEYS[1], ARGV[1]) redis.call('PEXPIRE', KEYS[1], ARGV[2])";

const checked = new WeakSet<RedisClient>();

/** A store for several processes, or for serverless hosting. Shops that share a Redis need a `prefix` each. */
export function redisStore(client: RedisClient, { prefix = "threadkeep-handler:" } = {}): HandlerStore {
  if (typeof client?.sendCommand !== "function") throw new TypeError("redisStore takes a connected Redis client.");
  const ask = (command: (string | number)[]) => within(TIMEOUT_MS, () => client.sendCommand(command.map(String)));

  async function send<T>(...command: (string | number)[]): Promise<T> {
    if (!checked.has(client)) {
      const memory = String(await ask(["INFO", "memory"]));
      if (/^maxmemory:[1-9]/m.test(memory) && /^maxmemory_policy:(?!noeviction)/m.test(memory))
        throw new Error("This Redis may evict write keys and budgets. Set its maxmemory-policy to noeviction.");
      checked.add(client);
    }
    return ask(command) as Promise<T>;
  }

  return {
    get: (key) => send("GET", prefix + key),
    set: (key, value, ttlMs) => send("SET", prefix + key, value, "PX", ttlMs),
    add: async (key, value, ttlMs) => (await send("SET", prefix + key, value, "NX", "PX", ttlMs)) !== null,
    delete: (key, value) => send("EVAL", DELETE_IF, 1, prefix + key, value),
    increment: (key, by, ttlMs) => send("EVAL", INCREMENT, 1, prefix + key, by, ttlMs),
    push: (key, value, ttlMs) => send("EVAL", PUSH, 1, prefix + key, value, ttlMs),
    range: (key, skip) => send("LRANGE", prefix + key, skip, -1),
  };
}
