/** What handlers share. Each operation is atomic, and a key lasts its whole `ttlMs`. */
export interface HandlerStore {
  get(key: string): Promise<string | null | undefined>;
  set(key: string, value: string, ttlMs: number): Promise<unknown>;
  /** Sets the key unless it exists, and says whether it did. */
  add(key: string, value: string, ttlMs: number): Promise<boolean>;
  /** Deletes the key if it holds `value`. */
  delete(key: string, value: string): Promise<unknown>;
  /** Adds to a count and gives the sum. Only a new count takes `ttlMs`. */
  increment(key: string, by: number, ttlMs: number): Promise<number>;
  /** Adds to the end of a list, and renews it. */
  push(key: string, value: string, ttlMs: number): Promise<unknown>;
  /** A list, without its first `skip` values. */
  range(key: string, skip: number): Promise<string[]>;
}

const SWEEP_MS = 60_000;

/** @internal */
export function memoryStore(): HandlerStore {
  const entries = new Map<string, { value: string | number | string[]; expires: number }>();
  let nextSweep = 0;

  function read<T>(key: string): T | undefined {
    const entry = entries.get(key);
    return entry && entry.expires > Date.now() ? (entry.value as T) : undefined;
  }

  function write(key: string, value: string | number | string[], expires: number): true {
    const now = Date.now();
    if (now >= nextSweep) {
      nextSweep = now + SWEEP_MS;
      for (const [old, entry] of entries) if (entry.expires <= now) entries.delete(old);
    }
    entries.set(key, { value, expires });
    return true;
  }

  return {
    get: async (key) => read<string>(key),
    set: async (key, value, ttlMs) => write(key, value, Date.now() + ttlMs),
    add: async (key, value, ttlMs) => read(key) === undefined && write(key, value, Date.now() + ttlMs),
    delete: async (key, value) => read(key) === value && entries.delete(key),
    async increment(key, by, ttlMs) {
      const count = read<number>(key);
      const expires = count === undefined ? undefined : entries.get(key)?.expires;
      write(key, (count ?? 0) + by, expires ?? Date.now() + ttlMs);
      return (count ?? 0) + by;
    },
    async push(key, value, ttlMs) {
      const list = read<string[]>(key) ?? [];
      list.push(value);
      write(key, list, Date.now() + ttlMs);
    },
    range: async (key, skip) => read<string[]>(key)?.slice(skip) ?? [],
  };
}
