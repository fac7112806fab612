import { RESP_TYPES } from "redis";
import { type LogEntry, type LogHead, type LogListing, type LogWrite, ThreadkeepError } from "../../api/index.js";
import { afterPrefix, type EntryColumns, type HeadColumns, NEWEST, toEntry, toHead } from "../common/columns.js";
import type { Database } from "../common/database.js";
import { type DriverError, type Emitter, type FaultCode, guard, surviveErrors } from "../common/faults.js";
import { HEAD_FIELDS, LIST, READ, TIME_DIGITS, WRITE } from "./scripts.js";

type Argument = string | Uint8Array;

/** What is used of a node-redis client. */
export interface RedisClient extends Partial<Emitter> {
  readonly isOpen: boolean;
  sendCommand(command: readonly Argument[], options?: object): Promise<unknown>;
  close(): Promise<unknown>;
}

const AS_BYTES = { typeMapping: { [RESP_TYPES.BLOB_STRING]: Buffer } };

function classify({ message }: DriverError): FaultCode {
  if (/\bOOM\b/.test(message)) return "STORAGE_FULL";
  const isRefusal = /\b(NOAUTH|WRONGPASS|NOPERM|READONLY|MISCONF|WRONGTYPE|MOVED)\b|^ERR (?!max number)/.test(message);
  return isRefusal ? "STORAGE_DENIED" : "STORAGE_UNAVAILABLE";
}

const attempt = guard("Redis", classify);

/** The hash by which Redis knows each script that has been loaded. */
const hashes = new Map<string, string>();

const padded = (time: number) => String(time).padStart(TIME_DIGITS, "0");
/** The driver takes no other kind of bytes. */
const toBuffer = (bytes: Uint8Array) => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);

export class RedisBackend implements Database {
  readonly #client: RedisClient;
  readonly #logs: string;
  readonly #recent: string;
  readonly #names: string;
  readonly #lifetime: string;

  constructor(client: RedisClient, space: string, lifetimeMs = Number.POSITIVE_INFINITY) {
    if (typeof client?.sendCommand !== "function")
      throw new ThreadkeepError("Pass a node-redis client, or give a URL to fromConnString().");
    if (client.on) surviveErrors(client as Emitter);
    this.#client = client;
    this.#logs = `threadkeep:${space}:log:`;
    this.#recent = `threadkeep:${space}:recent`;
    this.#names = `threadkeep:${space}:names`;
    this.#lifetime = lifetimeMs <= Number.MAX_SAFE_INTEGER ? String(Math.ceil(lifetimeMs)) : "";
  }

  async setup(): Promise<void> {
    await attempt(() => this.#send(["PING"]));
  }

  async end(): Promise<void> {
    if (this.#client.isOpen) await this.#client.close();
  }

  async head(log: string): Promise<LogHead | undefined> {
    const found = await attempt(() => this.#send<HeadColumns>(["HMGET", this.#logs + log, ...HEAD_FIELDS]));
    return found[0] === null ? undefined : toHead(found);
  }

  read(log: string, start: number, end: number): Promise<Uint8Array[]> {
    return this.#run(READ, [this.#logs + log], [String(start), String(end)]);
  }

  async write({ log, expect, rows, head }: LogWrite): Promise<boolean> {
    const check = [log, expect ? `${expect.incarnation}:${expect.row}` : "", this.#lifetime];
    const numbers = head ? [head.end.incarnation, head.end.row, head.first, padded(head.updated)].map(String) : [];
    const bytes = head ? [head.summary, ...rows].map(toBuffer) : [];
    const keys = [this.#logs + log, this.#recent, this.#names];
    return Number(await this.#run(WRITE, keys, [...check, ...numbers, ...bytes])) === 1;
  }

  async list(listing: LogListing): Promise<LogEntry[]> {
    const walk = async (set: string, below: Uint8Array, from: string, limit: number) => {
      const range = [Buffer.concat([Buffer.from("("), below]), `[${from}`, String(limit)];
      return (await this.#run<EntryColumns[]>(LIST, [set, this.#recent, this.#names], [this.#logs, ...range])).map(
        toEntry,
      );
    };
    if ("prefix" in listing)
      return walk(this.#names, afterPrefix(listing.prefix), listing.prefix, Number.MAX_SAFE_INTEGER);
    const { limit, before = NEWEST } = listing;
    return walk(this.#recent, Buffer.from(padded(before.updated) + before.log), "", limit);
  }

  /** The driver sends the commands of one turn of the event loop together. */
  #send<Reply>(command: Argument[]): Promise<Reply> {
    return this.#client.sendCommand(command, AS_BYTES) as Promise<Reply>;
  }

  #run<Reply>(script: string, keys: string[], values: Argument[]): Promise<Reply> {
    const run = (hash: string) => this.#send<Reply>(["EVALSHA", hash, String(keys.length), ...keys, ...values]);
    return attempt(async () => {
      const known = hashes.get(script);
      try {
        if (known) return await run(known);
      } catch (error) {
        // A server forgets its scripts when it restarts.
        if (!(error as Error).message.startsWith("NOSCRIPT")) throw error;
      }
      const hash = String(await this.#send(["SCRIPT", "LOAD", script]));
      hashes.set(script, hash);
      return run(hash);
    });
  }
}
