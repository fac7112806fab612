// What the savers and stores on every database have in common.
import { type Backend, BackendSaver, BackendStore, type Retention, ThreadkeepError } from "../../api/index.js";

export interface Database extends Backend {
  setup(): Promise<void>;
  end(): Promise<void>;
}

export interface StoreOptions {
  /** Savers or stores with different names share a database and nothing in it. */
  name?: string;
}

export interface SaverOptions extends StoreOptions, Retention {}

/** Opens the logs of one space, such as `threads:default`. */
type Open = (space: string) => Database;

/** Checks a name that goes into keys or SQL as it is. */
export function toIdentifier(given: unknown, what: string): string {
  if (typeof given === "string" && /^[\w.-]{1,63}$/.test(given)) return given;
  throw new ThreadkeepError(`${what} must be 1 to 63 ASCII letters, digits, dots, hyphens or underscores.`);
}

export abstract class DatabaseSaver extends BackendSaver<Database> {
  protected constructor(open: Open, { name = "default", ...retention }: SaverOptions) {
    super(open(`threads:${toIdentifier(name, "name")}`), retention);
  }

  /** Connects and creates what is missing. Optional: the first use does the same. */
  setup(): Promise<void> {
    return this.backend.setup();
  }

  /** Closes the client, whoever made it. */
  end(): Promise<void> {
    return this.backend.end();
  }
}

export abstract class DatabaseStore extends BackendStore<Database> {
  protected constructor(open: Open, { name = "default", ...others }: StoreOptions) {
    super(open(`store:${toIdentifier(name, "name")}`), others);
  }

  /** Connects and creates what is missing. Optional: the first use does the same. */
  setup(): Promise<void> {
    return this.backend.setup();
  }

  /** Closes the client, whoever made it. */
  end(): Promise<void> {
    return this.backend.end();
  }
}
