// What this browser keeps for each visitor of one endpoint, outside their desk.
import { RELEASE } from "../server/release.js";
import { DAY_MS, MINUTE_MS } from "../server/time.js";
import { inBrowser, inTab, type Kept } from "./kept.js";
import type { Deletions, DeskSettings, Identity } from "./native.js";
import type { Host } from "./types.js";

export const GUEST = "guest";
const GUEST_CARRIES_ON_MS = 30 * MINUTE_MS;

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
  #guestId(): string {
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

  /** The settings for a visitor's desk. A customer who was this tab's guest takes that conversation along, once. */
  arrive(session: Identity, host: Host): DeskSettings {
    const [isGuest, days] = [session.visitor === GUEST, Number(host.getAttribute("expire-days"))];
    const wasGuest = !isGuest && this.#guestCarriesOn;
    if (!isGuest) this.tab.set("guestWasActive", undefined);
    return {
      endpoint: this.endpoint,
      session,
      envelope: { release: RELEASE, guest: isGuest ? this.#guestId() : undefined, locale: host.locale },
      database: this.databaseOf(session.visitor),
      guestDatabase: wasGuest ? this.databaseOf(GUEST) : undefined,
      name: host.thread ?? "",
      expireAfterMs: days > 0 ? days * DAY_MS : undefined,
    };
  }

  /** They are apart from the visitor's other values, to outlast a sign-out. */
  deletionsOf(visitor: string): Deletions {
    const [{ browser }, key] = [this, `deletions:${visitor}`];
    let unkept: string | undefined;
    return {
      get text() {
        return unkept ?? JSON.stringify(browser.get(key) ?? {});
      },
      set text(text) {
        unkept = browser.set(key, text !== "{}" && JSON.parse(text)) ? undefined : text;
      },
    };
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
