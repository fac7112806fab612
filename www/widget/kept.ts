/** Small values that outlive the page, under one prefix. Where storage is denied or full, they do not. */
export class Kept {
  constructor(
    readonly area: "localStorage" | "sessionStorage",
    readonly prefix: string,
  ) {}

  within(name: string): Kept {
    return new Kept(this.area, `${this.prefix}${name}:`);
  }

  get<T>(key: string): T | undefined {
    return this.#use((storage) => JSON.parse(storage.getItem(this.prefix + key) ?? "null") ?? undefined);
  }

  /** Says whether it worked. A value that is false, empty or missing is not kept. */
  set(key: string, value: unknown): boolean {
    const write = (storage: Storage) => {
      if (value) storage.setItem(this.prefix + key, JSON.stringify(value));
      else storage.removeItem(this.prefix + key);
      return true;
    };
    return this.#use(write) ?? false;
  }

  clear(): void {
    this.#use((storage) => {
      for (const key of Object.keys(storage)) if (key.startsWith(this.prefix)) storage.removeItem(key);
    });
  }

  #use<T>(work: (storage: Storage) => T): T | undefined {
    try {
      return work(window[this.area]);
    } catch {
      return undefined;
    }
  }
}

export const inTab = (endpoint: string) => new Kept("sessionStorage", `threadkeep:${endpoint} `);
export const inBrowser = (endpoint: string) => new Kept("localStorage", `threadkeep:${endpoint} `);
