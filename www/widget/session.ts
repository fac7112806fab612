// Asks the server who is there, and keeps that visitor's desk open.
import { ready } from "../api/wasm.js";
import { RELEASE } from "../server/release.js";
import { inBrowser, inTab, type Kept } from "./kept.js";
import { Desk, type Failure, type Identity } from "./native.js";
import type { Host } from "./types.js";

const GUEST = "guest";
const SESSION_TIMEOUT_MS = 15_000;
const CHECK_AGAIN_MS = 5000;
const GUEST_CARRIES_ON_MS = 30 * 60_000;
const SYNC_BEFORE_SIGN_OUT_MS = 3000;
const DAY_MS = 24 * 60 * 60_000;

export interface SessionListener {
  /** The visitor, the desk or the trouble has changed. */
  changed(): void;
  appended(text: string): void;
}

type Gossip = { isSignedOut: true } | { visitor: string; isForgotten?: true; gossip?: object };

const randomId = () => crypto.getRandomValues(new BigUint64Array(2)).join("-");
const failure = (code: string, message: string) => Object.assign(new Error(message), { code });

export class Session {
  identity: Identity | undefined;
  desk: Desk | undefined;
  /** Why there is no desk, or why it cannot reach the server. */
  trouble: Failure | undefined;
  /** A page from the back/forward cache may be showing someone who has since left. */
  isInDoubt = false;
  /** Counts the times that the visitor's drafts were erased. */
  erasures = 0;
  readonly endpoint: string;
  readonly name: string;
  readonly #tab: Kept;
  readonly #browser: Kept;
  readonly #ended = new AbortController();
  #channel: BroadcastChannel | undefined;
  #checking: Promise<void> | undefined;
  #checks = 0;
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(
    readonly host: () => Host,
    readonly listener: SessionListener,
  ) {
    [this.endpoint, this.name] = [host().url, host().thread ?? ""];
    [this.#tab, this.#browser] = [inTab(this.endpoint), inBrowser(this.endpoint)];
    const on = (event: string, hear: (event: PageTransitionEvent) => void) =>
      addEventListener(event, hear as EventListener, { signal: this.#ended.signal });
    // Someone else may have signed in meanwhile, in another tab or on a later page.
    for (const event of ["focus", "online", "visibilitychange"]) on(event, () => document.hidden || this.check());
    on("pageshow", ({ persisted }) => persisted && this.#resume());
    // A message to a page in the back/forward cache would evict it.
    on("pagehide", () => {
      this.#channel?.close();
      this.#channel = undefined;
      this.isInDoubt = true;
      listener.changed();
    });
    this.#listen();
  }

  get isGuest(): boolean {
    return this.identity?.visitor === GUEST;
  }

  /** This visitor's small values, such as the draft. */
  get kept(): Kept | undefined {
    return this.identity && this.#browser.within(this.identity.visitor);
  }

  get database(): string | undefined {
    return this.identity && this.#databaseOf(this.identity.visitor);
  }

  /** Each visitor has databases of their own, so one cannot come across another's chat. */
  #databaseOf(visitor: string): string {
    return `chat:${this.endpoint}:${visitor}`;
  }

  #listen(): void {
    this.#channel ??= new BroadcastChannel(`threadkeep:chat:${this.endpoint}`);
    this.#channel.onmessage = ({ data }: MessageEvent<Gossip>) => {
      if ("isSignedOut" in data) return this.isGuest || this.#leave();
      if (data.visitor !== this.identity?.visitor) return;
      if (data.gossip) return this.desk?.ask("overhear", data.gossip);
      this.erasures++;
      this.listener.changed();
    };
  }

  #tell(gossip: Gossip): void {
    this.#channel?.postMessage(gossip);
  }

  #resume(): void {
    this.#listen();
    void this.check();
  }

  /** A later check outranks one that is still on its way. */
  check({ wakesDesk = true } = {}): Promise<void> {
    clearTimeout(this.#timer);
    const check = ++this.#checks;
    const isLatest = () => check === this.#checks && !this.#ended.signal.aborted;
    this.#checking = this.#identify(isLatest, wakesDesk)
      .catch(({ code = "shop_failed", message }: Failure) => {
        if (!isLatest()) return;
        this.trouble = { code: `${code}`, message };
        if (code === "offline" || code === "shop_failed") this.#timer = setTimeout(() => this.check(), CHECK_AGAIN_MS);
      })
      .then(() => (isLatest() ? this.listener.changed() : check < this.#checks ? this.#checking : undefined));
    return this.#checking;
  }

  async #identify(isLatest: () => boolean, wakesDesk: boolean): Promise<void> {
    const loaded = ready();
    loaded.catch(() => {});
    const url = new URL(this.endpoint);
    url.searchParams.set("action", "session");
    const request = new Request(url, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ release: RELEASE }),
      signal: AbortSignal.timeout(SESSION_TIMEOUT_MS),
    });
    const response = await this.#fetch(await this.#authorised(request)).catch(() => undefined);
    const answer = await response?.json().catch(() => undefined);
    if (!isLatest()) return;
    if (response && typeof answer?.visitor !== "string") {
      const code = answer?.error?.code === "outdated" ? "outdated" : "shop_failed";
      throw failure(
        code,
        answer?.error?.message ?? `${url} answered ${response.status}. Is the handler mounted there?`,
      );
    }
    const identity: Identity | undefined = answer ?? this.#tab.get("identity");
    if (!identity) throw failure("offline", `${url} could not be reached.`);
    if (JSON.stringify(identity) !== JSON.stringify(this.identity)) {
      this.desk?.close();
      [this.desk, this.identity] = [undefined, identity];
      this.#tab.set("identity", identity);
      if (!this.isGuest) this.#browser.set("customer", identity.visitor);
    }
    [this.trouble, this.isInDoubt] = [undefined, false];
    this.listener.changed();
    await loaded;
    if (!isLatest()) return;
    if (wakesDesk) this.desk?.ask("refresh");
    this.desk ??= this.#open(identity);
  }

  #open(identity: Identity): Desk {
    const { visitor } = identity;
    const guest = this.isGuest ? (this.kept?.get<string>("id") ?? randomId()) : undefined;
    this.kept?.set("id", guest);
    const carriesOn =
      !this.isGuest && Date.now() - (this.#tab.get<number>("guestWasActive") ?? 0) < GUEST_CARRIES_ON_MS;
    if (!this.isGuest) this.#tab.set("guestWasActive", undefined);
    const days = Number(this.host().getAttribute("expire-days"));
    const settings = {
      endpoint: this.endpoint,
      session: identity,
      envelope: { release: RELEASE, guest, locale: this.host().locale },
      database: this.#databaseOf(visitor),
      guestDatabase: carriesOn ? this.#databaseOf(GUEST) : undefined,
      name: this.name,
      expireAfterMs: days > 0 ? days * DAY_MS : undefined,
    };
    return new Desk(
      settings,
      (request) => this.#relay(request),
      (kind, text) => {
        if (kind === "gossip") this.#tell({ visitor, gossip: JSON.parse(text) });
        else if (kind === "appended") this.listener.appended(text);
        else this.listener.changed();
      },
    );
  }

  /** An error in the shop's `token` never makes a customer a guest: no request is sent. */
  async #authorised(request: Request): Promise<Request> {
    const { token } = this.host();
    const given = typeof token === "function" ? await token() : token;
    if (given) request.headers.set("authorization", `Bearer ${given}`);
    return request;
  }

  #fetch(request: Request): Promise<Response> {
    return fetch(request, { credentials: "include" });
  }

  /** To the desk, a page that may not speak for its visitor looks offline, so its work waits and nothing is lost. */
  async #relay(request: Request): Promise<Response> {
    const response = await this.#fetch(await this.#authorised(request));
    if (response.status !== 401 && response.status !== 409) return response;
    void this.check({ wakesDesk: false });
    throw new TypeError("The visitor or the release has changed.");
  }

  /** The desk, once there is one. */
  async opened(): Promise<Desk> {
    if (!this.desk) await this.#checking;
    if (!this.desk) await this.check();
    if (this.desk) return this.desk;
    throw failure(this.trouble?.code ?? "closed", this.trouble?.message ?? "The chat has closed.");
  }

  /** Lets a guest's conversation follow them if they sign in soon, in this tab. */
  noteActivity(): void {
    if (this.isGuest) this.#tab.set("guestWasActive", Date.now());
  }

  async forget(): Promise<void> {
    await (await this.opened()).act("delete");
    this.kept?.clear();
    this.erasures++;
    this.#tell({ visitor: `${this.identity?.visitor}`, isForgotten: true });
    this.listener.changed();
  }

  /** It needs no server, because the shop may have ended the customer's session already. */
  async signOut(): Promise<void> {
    const customer = this.identity && !this.isGuest ? this.identity.visitor : this.#browser.get<string>("customer");
    const wait = new Promise((resolve) => setTimeout(resolve, SYNC_BEFORE_SIGN_OUT_MS));
    await Promise.race([this.desk?.act("sync").catch(() => {}), wait]);
    this.#tell({ isSignedOut: true });
    this.#leave();
    this.#browser.set("customer", undefined);
    if (!customer) return;
    this.#browser.within(customer).clear();
    const database = this.#databaseOf(customer);
    await Promise.all(["threads", "store"].map((part) => deleteDatabase(`threadkeep:${part}:${database}`)));
  }

  #leave(): void {
    this.#checks++;
    this.#checking = undefined;
    this.desk?.close();
    this.desk = this.identity = undefined;
    this.#tab.set("identity", undefined);
    this.trouble = undefined;
    this.listener.changed();
  }

  close(): void {
    this.#ended.abort();
    clearTimeout(this.#timer);
    this.#channel?.close();
    this.#channel = undefined;
    this.desk?.close();
    this.desk = undefined;
  }
}

/** A frozen tab can block it. The browser then deletes the database as soon as that tab lets go. */
const deleteDatabase = (name: string) =>
  new Promise<unknown>((resolve) => {
    const request = indexedDB.deleteDatabase(name);
    request.onsuccess = request.onerror = request.onblocked = resolve;
  }).catch(() => {});
