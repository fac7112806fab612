import { createClient } from "redis";
import { StorageError, ThreadkeepError } from "../../api/index.js";
import { PATIENCE_MS, surviveErrors } from "../common/faults.js";
import type { RedisClient } from "./backend.js";

function dial(url: string) {
  const client = createClient({ url, socket: { reconnectStrategy: false } });
  surviveErrors(client);
  // While a command is under way, its timer keeps the process running.
  client.unref();
  return { client, connected: client.connect() };
}

/** A client that connects when it has something to send. The driver's own reconnecting would keep a process from exiting. */
export class Connection implements RedisClient {
  isOpen = true;
  readonly #url: string;
  #current: ReturnType<typeof dial> | undefined;

  constructor(url: string) {
    // The driver would take a missing URL for a server on this host.
    if (!URL.canParse(url) || !/^rediss?:\/\/[^/]+(\/\d*)?$/.test(url))
      throw new ThreadkeepError("Redis needs a URL, such as redis://user:password@host:6379/0.");
    this.#url = url;
  }

  async sendCommand(command: (string | Uint8Array)[], options?: object): Promise<unknown> {
    if (!this.isOpen) throw new StorageError("The connection to Redis has been closed by end().", "STORAGE_DENIED");
    if (!this.#current?.client.isOpen) this.#current = dial(this.#url);
    const { client, connected } = this.#current;
    // A connection that has gone silent is dropped, so that the next attempt gets a new one.
    const timer = setTimeout(() => client.isOpen && client.destroy(), PATIENCE_MS);
    try {
      await connected;
      return await (client satisfies RedisClient).sendCommand(command as (string | Buffer)[], options);
    } finally {
      clearTimeout(timer);
    }
  }

  async close(): Promise<void> {
    this.isOpen = false;
    if (this.#current?.client.isOpen) this.#current.client.destroy();
  }
}
