import { NativeSaver, type NativeWatch } from "#wasm";
import { errorOf, refuseOthers } from "../errors.js";
import type { NativeThread } from "../native.js";
import { call, type Part, preload } from "../wasm.js";
import { type Place, toBackend, toNativePlace } from "./adapter.js";
import type { Backend } from "./backend.js";
import { toCount, toName } from "./names.js";

export interface Retention {
  /** Keeps at least this many checkpoints of each thread, and frees older ones from time to time. */
  keepCheckpoints?: number;
  /** Deletes a thread that has not been written for this long. */
  expireAfterMs?: number;
}

export interface ThreadInfo {
  threadId: string;
  createdAt: Date;
  updatedAt: Date;
  /** `unfinished` is a run that is going on, or that was cut off. */
  status: "idle" | "unfinished" | "paused" | "failed" | "damaged";
  /** From the `metadata` of the last run that had any. */
  metadata: Record<string, string | number | boolean>;
}

export const nativeSaver = Symbol("native");

/** Holds what is being watched, which must outlive the caller's last reference to it. */
const watches = new Set<NativeWatch>();

/** Windows tools save text as UTF-16, and say so in its first two bytes. */
function decodeText(bytes: ArrayBuffer): string {
  const mark = new Uint8Array(bytes.slice(0, 2)).join();
  return new TextDecoder({ "255,254": "utf-16le", "254,255": "utf-16be" }[mark]).decode(bytes);
}

function toDuration(given: unknown, what: string): number {
  if (typeof given === "number" && given >= 0) return given;
  throw errorOf("INVALID_ARGUMENT", `${what} must be a number of milliseconds.`);
}

/** Keeps threads. A saver keeps everything unless its options say otherwise. */
export abstract class Saver {
  readonly #place: Place;
  readonly #keep: number;
  readonly #expireAfterMs: number | undefined;
  #native: NativeSaver | undefined;

  protected constructor(place: Place, { keepCheckpoints, expireAfterMs, ...others }: Retention) {
    refuseOthers(others, [], "a saver");
    this.#place = place;
    this.#keep = keepCheckpoints === undefined ? 0 : toCount(keepCheckpoints, "keepCheckpoints");
    this.#expireAfterMs = expireAfterMs === undefined ? undefined : toDuration(expireAfterMs, "expireAfterMs");
    preload(this.wasmPart);
  }

  /** @internal What a call that uses this saver waits for. */
  get wasmPart(): Part {
    return typeof this.#place === "object" ? "whole" : "core";
  }

  /** @internal */
  [nativeSaver](): NativeSaver {
    if (this.#native) return this.#native;
    const [database, backend] = toNativePlace(this.#place);
    this.#native = backend
      ? NativeSaver.onBackend(backend, this.#keep, this.#expireAfterMs)
      : new NativeSaver(database, this.#keep, this.#expireAfterMs);
    return this.#native;
  }

  /** @internal */
  sharesThreadsWith(other: Saver): boolean {
    return other === this || (this.#place !== undefined && other.#place === this.#place);
  }

  #call<T>(work: (native: NativeSaver) => Promise<unknown>, part = this.wasmPart): Promise<T> {
    return call(() => work(this[nativeSaver]()), part);
  }

  /** Newest first, without loading them. For the next page, pass the last of this one as `before`. */
  async listThreads({
    limit = 50,
    before,
  }: {
    limit?: number;
    before?: Pick<ThreadInfo, "threadId" | "updatedAt">;
  } = {}): Promise<ThreadInfo[]> {
    const time = before ? new Date(before.updatedAt).getTime() : 0;
    const threads = await this.#call<NativeThread[]>((native) =>
      native.list(time, before?.threadId, toCount(limit, "limit", 0)),
    );
    return threads.map(([threadId, created, updated, status, metadata]) => ({
      threadId,
      createdAt: new Date(created),
      updatedAt: new Date(updated),
      status: status as ThreadInfo["status"],
      metadata: JSON.parse(metadata ?? "{}"),
    }));
  }

  /** A run that is writing the thread fails at its next save. */
  deleteThread(threadId: string): Promise<void> {
    return this.#call((native) => native.delete(toName(threadId, "threadId")));
  }

  /** The thread and its history as text: see docs/storage.md. */
  exportThread(threadId: string): Promise<string> {
    return this.#call((native) => native.exportThread(toName(threadId, "threadId")), "whole");
  }

  /** Imports all of a file or none of it, and resolves to the thread's id. It never replaces a thread. */
  async importThread(file: string | Blob | BufferSource, { threadId }: { threadId?: string } = {}): Promise<string> {
    const text = typeof file === "string" ? file : decodeText(await new Blob([file]).arrayBuffer());
    return this.#call(
      (native) => native.importThread(text, threadId === undefined ? undefined : toName(threadId, "threadId")),
      "whole",
    );
  }

  /**
   * After a DAMAGED_RECORD error, makes the last good checkpoint the thread's latest again, and
   * resolves to its id. Without one, the thread starts afresh. The damaged rows stay where they are.
   */
  recoverThread(threadId: string): Promise<string | undefined> {
    return this.#call((native) => native.recover(toName(threadId, "threadId")), "whole");
  }

  /** Frees all but the last `keep` checkpoints. The current state and any pause stay. */
  pruneThread(threadId: string, { keep }: { keep: number }): Promise<void> {
    return this.#call((native) => native.prune(toName(threadId, "threadId"), toCount(keep, "keep")));
  }

  /** Deletes the threads that have not been written for `idleMs`, and resolves to their ids. */
  expireThreads({ idleMs }: { idleMs: number }): Promise<string[]> {
    return this.#call((native) => native.expire(toDuration(idleMs, "idleMs")));
  }

  /**
   * Calls `changed` after the thread is written or deleted by this saver or, in IndexedDB, from any tab.
   * Returns a function that stops it.
   */
  watchThread(threadId: string, changed: () => void): () => void {
    const wanted = toName(threadId, "threadId");
    let isStopped = false;
    // An empty name means that any thread may have changed while the page was hidden.
    const hear = (thread: string) =>
      (thread === wanted || thread === "") && queueMicrotask(() => isStopped || changed());
    const started = this.#call<NativeWatch>(async (native) => native.watch(hear)).then(
      (watch) => watches.add(watch) && watch,
    );
    return () => {
      if (!isStopped) void started.then((watch) => watches.delete(watch) && watch.free());
      isStopped = true;
    };
  }
}

/** Keeps threads for as long as it lives. */
export class MemorySaver extends Saver {
  constructor(options: Retention = {}) {
    super(undefined, options);
  }
}

/** Keeps threads in the browser, shared by the origin's tabs and workers. */
export class IndexedDBSaver extends Saver {
  constructor({ name = "default", ...retention }: { name?: string } & Retention = {}) {
    super(toName(name, "name"), retention);
  }
}

/** Keeps threads in a back end, which several processes may share. */
export class BackendSaver<Own extends Backend = Backend> extends Saver {
  readonly backend: Own;

  constructor(backend: Own, options: Retention = {}) {
    super(toBackend(backend), options);
    this.backend = backend;
  }
}
