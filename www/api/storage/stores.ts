import { NativeStore } from "#wasm";
import { errorOf, refuseOthers } from "../errors.js";
import type { NativeItem } from "../native.js";
import { decode, encode } from "../values/stored.js";
import { call, preload } from "../wasm.js";
import { type Place, toBackend, toNativePlace } from "./adapter.js";
import type { Backend } from "./backend.js";
import { toCount, toName } from "./names.js";

export interface Item<Value = Record<string, unknown>> {
  namespace: string[];
  key: string;
  value: Value;
  createdAt: Date;
  updatedAt: Date;
}

interface Page {
  limit?: number;
  offset?: number;
}

export interface SearchOptions extends Page {
  /** Each field's value, or operators such as `{ $gte: 4 }`. */
  filter?: Record<string, unknown>;
}

export interface NamespaceOptions extends Page {
  /** In these two, `"*"` matches any label. */
  prefix?: string[];
  suffix?: string[];
  maxDepth?: number;
}

function labels(namespace: unknown): string[] {
  if (!Array.isArray(namespace))
    throw errorOf("INVALID_ARGUMENT", 'A namespace is an array of labels, such as ["users", "ana"].');
  return namespace.map((label) => toName(label, "A namespace's label"));
}

const toItem = <Value>([namespace, key, value, created, updated]: NativeItem): Item<Value> => ({
  namespace,
  key,
  value: decode(value) as Value,
  createdAt: new Date(created),
  updatedAt: new Date(updated),
});

/** Long-term values, shared between threads. */
export abstract class BaseStore {
  readonly #place: Place;
  #native: NativeStore | undefined;

  protected constructor(place: Place, options: object) {
    refuseOthers(options, [], "a store");
    this.#place = place;
    preload("whole");
  }

  #call<T>(work: (native: NativeStore) => Promise<unknown>): Promise<T> {
    return call(() => {
      this.#native ??= new NativeStore(...toNativePlace(this.#place));
      return work(this.#native);
    });
  }

  async get<Value = Record<string, unknown>>(namespace: string[], key: string): Promise<Item<Value> | null> {
    const found = await this.#call<NativeItem | undefined>((native) =>
      native.get(labels(namespace), toName(key, "key")),
    );
    return found ? toItem(found) : null;
  }

  /** `null` deletes the item. */
  async put(namespace: string[], key: string, value: object | null): Promise<void> {
    const json = value === null ? undefined : encode(value, "value");
    await this.#call((native) => native.put(labels(namespace), toName(key, "key"), json));
  }

  delete(namespace: string[], key: string): Promise<void> {
    return this.put(namespace, key, null);
  }

  /** The items under `prefix`, oldest first. */
  async search<Value = Record<string, unknown>>(prefix: string[], options: SearchOptions = {}): Promise<Item<Value>[]> {
    refuseOthers(options, ["filter", "limit", "offset"], "search");
    const { filter = {}, limit = 10, offset = 0 } = options;
    const page = [toCount(offset, "offset", 0), toCount(limit, "limit", 0)] as const;
    return (
      await this.#call<NativeItem[]>((native) => native.search(labels(prefix), encode(filter, "filter"), ...page))
    ).map(toItem<Value>);
  }

  /** @internal */
  remember(namespace: string[], note: string): Promise<void> {
    return this.#call((native) => native.remember(labels(namespace), note));
  }

  /** @internal */
  recall(namespace: string[]): Promise<string | undefined> {
    return this.#call((native) => native.recall(labels(namespace)));
  }

  async listNamespaces(options: NamespaceOptions = {}): Promise<string[][]> {
    refuseOthers(options, ["prefix", "suffix", "maxDepth", "limit", "offset"], "listNamespaces");
    const { prefix = [], suffix = [], maxDepth, limit = 100, offset = 0 } = options;
    const depth = toCount(maxDepth ?? Number.POSITIVE_INFINITY, "maxDepth", 0);
    const all = await this.#call<string[][]>((native) => native.namespaces(labels(prefix), labels(suffix), depth));
    return all.slice(toCount(offset, "offset", 0), offset + toCount(limit, "limit", 0));
  }
}

export class InMemoryStore extends BaseStore {
  constructor(options: Record<string, never> = {}) {
    super(undefined, options);
  }
}

export class IndexedDBStore extends BaseStore {
  constructor({ name = "default", ...others }: { name?: string } = {}) {
    super(toName(name, "name"), others);
  }
}

/** Keeps items in a back end, which must not also hold threads. */
export class BackendStore<Own extends Backend = Backend> extends BaseStore {
  readonly backend: Own;

  constructor(backend: Own, options: Record<string, never> = {}) {
    super(toBackend(backend), options);
    this.backend = backend;
  }
}
