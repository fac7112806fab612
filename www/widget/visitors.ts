// What this browser keeps for each visitor of one endpoint, outside their desk.
import { inBrowser, inTab, type Kept } from "./kept.js";

export const GUEST = "guest";
const GUEST_CARRIES_ON_MS = 30 * 60_000;

export class Visitors {
  readonly tab: Kept;
  readonly browser: Kept;

  constructor(readonly endpoint: string) {
    [this.tab, this.browser] = [inTab(endpoint), inBrowser(endpoint)];
  }

  /** Each visitor has databases of their own, so one cannot come across another's chat. */
  databaseOf(visitor: string): string {
    return `chat:${this.endpoint}:${visitor}`;
  }

  /** Their small values, such as the draft. */
  keptOf(visitor: string): Kept {
    return this.browser.within(visitor);
  }

  /** Keeps one guest's replies and budget apart from another's on the server. */
  guestId(): string {
    const id = this.keptOf(GUEST).get<string>("id") ?? crypto.getRandomValues(new BigUint64Array(2)).join("-");
    this.keptOf(GUEST).set("id", id);
    return id;
  }

  noteGuestActivity(): void {
    this.tab.set("guestWasActive", Date.now());
  }

  get #guestCarriesOn(): boolean {
    return Date.now() - (this.tab.get<number>("guestWasActive") ?? 0) < GUEST_CARRIES_ON_MS;
  }

  carryDraft(customer: string, key: string): void {
    const draft = this.#guestCarriesOn && this.keptOf(GUEST).get(key);
    if (!draft) return;
    this.keptOf(customer).set(key, draft);
    this.keptOf(GUEST).set(key, undefined);
  }

  /** A customer has signed in. Says whether they are this tab's guest, whose conversation goes with them. */
  endGuestVisit(): boolean {
    const carriesOn = this.#guestCarriesOn;
    this.tab.set("guestWasActive", undefined);
    return carriesOn;
  }

  /** Times by conversation, for what the server has not heard of. They outlast a sign-out. */
  deletionsOf(visitor: string): Record<string, number> | undefined {
    return this.browser.get(`deletions:${visitor}`);
  }

  setDeletions(visitor: string, deletions: Record<string, number>): void {
    this.browser.set(`deletions:${visitor}`, Object.keys(deletions).length > 0 && deletions);
  }

  async erase(visitor: string): Promise<void> {
    this.keptOf(visitor).clear();
    await Promise.all(
      ["threads", "store"].map((part) => deleteDatabase(`threadkeep:${part}:${this.databaseOf(visitor)}`)),
    );
  }
}

/** A frozen tab can block it. The browser then deletes the database as soon as that tab lets go. */
const deleteDatabase = (name: string) =>
  new Promise<unknown>((resolve) => {
    const request = indexedDB.deleteDatabase(name);
    request.onsuccess = request.onerror = request.onblocked = resolve;
  }).catch(() => {});
