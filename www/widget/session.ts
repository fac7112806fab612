// Asks the server who is there, and keeps that visitor's desk open.
import { ready } from "../api/wasm.js";
import { RELEASE } from "../server/release.js";
import type { Kept } from "./kept.js";
import { failure, Line } from "./line.js";
import { Desk, type DeskListener, type Failure, type Identity } from "./native.js";
import type { Host } from "./types.js";
import { GUEST, Visitors } from "./visitors.js";

const FIRST_CHECK_MS = 15_000;
/** A tab that knows who was last there gives up sooner, and takes itself to be offline. */
const LATER_CHECK_MS = 5000;
const CHECK_AGAIN_MS = 5000;
/** How long a message waits for a check that is only a precaution. */
const PRECAUTION_MS = 1000;
const HAND_OVER_MS = 5000;
const DAY_MS = 24 * 60 * 60_000;
/** Stands for every conversation, as in `src/chat/sync.rs`. */
const EVERYTHING = "everything";

export interface SessionListener {
  /** The visitor, the desk or the trouble has changed. */
  changed(): void;
  appended(text: string): void;
}

type Gossip = { isSignedOut: true } | { visitor: string; isForgotten?: true; gossip?: object };

const atMost = (ms: number, work: Promise<unknown> | undefined) =>
  Promise.race([work, new Promise((resolve) => setTimeout(resolve, ms))]);

export class Session {
  identity: Identity | undefined;
  desk: Desk | undefined;
  /** Why there is no desk, or why it cannot reach the server. */
  trouble: Failure | undefined;
  /** The visitor may have changed, so nothing of theirs is shown. */
  isInDoubt = false;
  /** The customer's session ended by itself, with their conversation in view. */
  wasSignedOut = false;
  /** Counts the times that the visitor's drafts were erased. */
  erasures = 0;
  readonly endpoint: string;
  readonly name: string;
  readonly #line: Line;
  readonly #visitors: Visitors;
  readonly #ended = new AbortController();
  #channel: BroadcastChannel | undefined;
  #checking: Promise<void> | undefined;
  #checks = 0;
  #timer: ReturnType<typeof setTimeout> | undefined;
  /** After a sign-out the shop's session may live a moment longer, and a check would bring everything back. */
  #isDormant = false;

  constructor(
    readonly host: () => Host,
    readonly listener: SessionListener,
  ) {
    [this.endpoint, this.name] = [host().url, host().thread ?? ""];
    [this.#line, this.#visitors] = [new Line(host, this.endpoint), new Visitors(this.endpoint)];
    const on = (event: string, hear: () => void) => addEventListener(event, hear, { signal: this.#ended.signal });
    // Someone else may have signed in meanwhile, in another tab or on a later page.
    for (const event of ["focus", "online", "visibilitychange"])
      on(event, () => document.hidden || this.#isDormant || this.check());
    on("pageshow", () => {
      if (this.#channel) return;
      this.#listen();
      if (!this.#isDormant) void this.check();
    });
    // A message to a page in the back/forward cache would evict it.
    on("pagehide", () => {
      this.#stopListening();
      this.isInDoubt = true;
      listener.changed();
    });
    this.#listen();
  }

  get visitor(): string | undefined {
    return this.isInDoubt ? undefined : this.identity?.visitor;
  }

  get isGuest(): boolean {
    return this.identity?.visitor === GUEST;
  }

  get kept(): Kept | undefined {
    return this.identity && this.#visitors.keptOf(this.identity.visitor);
  }

  get draftKey(): string {
    return `draft:${this.name}`;
  }

  get database(): string | undefined {
    return this.identity && this.#visitors.databaseOf(this.identity.visitor);
  }

  get owesDeletions(): boolean {
    return Boolean(this.identity && this.#visitors.deletionsOf(this.identity.visitor));
  }

  #listen(): void {
    this.#channel = new BroadcastChannel(`threadkeep:chat:${this.endpoint}`);
    this.#channel.onmessage = ({ data }: MessageEvent<Gossip>) => {
      if ("isSignedOut" in data) return this.isGuest || this.#leave();
      if (data.visitor !== this.identity?.visitor) return;
      if (data.gossip) return this.desk?.ask("overhear", data.gossip);
      this.erasures++;
      this.listener.changed();
    };
  }

  #stopListening(): void {
    this.#channel?.close();
    this.#channel = undefined;
  }

  #tell(gossip: Gossip): void {
    this.#channel?.postMessage(gossip);
  }

  /** The shopper has turned to the chat. */
  resume(isInDoubt: boolean): Promise<void> {
    this.#isDormant = false;
    if (isInDoubt && this.identity) this.isInDoubt = true;
    this.listener.changed();
    return (!(isInDoubt && this.identity) && this.#checking) || this.check();
  }

  async noticeToken(): Promise<void> {
    if ((this.identity || this.#checking || this.trouble) && (await this.#line.hasNewToken())) await this.check();
  }

  /** A later check outranks one that is still on its way. */
  check({ wakesDesk = true } = {}): Promise<void> {
    clearTimeout(this.#timer);
    const check = ++this.#checks;
    const isLatest = () => check === this.#checks;
    this.#checking = this.#identify(isLatest, wakesDesk)
      .catch(({ code = "shop_failed", message }: Failure) => {
        if (!isLatest()) return;
        // The shopper is told little, and the developer may not be listening for events.
        if (code !== "offline" && code !== this.trouble?.code) console.error(`threadkeep: ${message}`);
        this.trouble = { code: `${code}`, message };
        if (code === "offline" || code === "shop_failed") this.#timer = setTimeout(() => this.check(), CHECK_AGAIN_MS);
      })
      .then(() => {
        if (!isLatest()) return this.#checking;
        this.#checking = undefined;
        return this.listener.changed();
      });
    return this.#checking;
  }

  async #identify(isLatest: () => boolean, wakesDesk: boolean): Promise<void> {
    const [loaded, { tab, browser }] = [ready(), this.#visitors];
    loaded.catch(() => {});
    const [last, wasOpen] = [tab.get<Identity>("identity") ?? this.identity, Boolean(this.desk)];
    const asked = this.#line.identify(last ? LATER_CHECK_MS : FIRST_CHECK_MS);
    // It is nearly always the same visitor, so their conversation is read meanwhile, unseen.
    if (last && !this.identity && [GUEST, browser.get("customer")].includes(last.visitor)) {
      [this.identity, this.isInDoubt] = [last, true];
      loaded
        .then(() => this.identity === last && !this.#ended.signal.aborted && this.#ensureDesk(last))
        .catch(() => {});
    }
    const identity = (await asked) ?? last;
    if (!isLatest()) return;
    if (!identity) throw failure("offline", `${this.endpoint} could not be reached.`);
    const { visitor } = identity;
    if (JSON.stringify(identity) !== JSON.stringify(this.identity)) {
      this.wasSignedOut = visitor === GUEST && this.visitor !== undefined && !this.isGuest;
      this.desk?.close();
      [this.desk, this.identity] = [undefined, identity];
      tab.set("identity", identity);
      if (!this.isGuest) browser.set("customer", visitor);
      if (!this.isGuest) this.#visitors.carryDraft(visitor, this.draftKey);
    }
    [this.trouble, this.isInDoubt] = [undefined, false];
    this.listener.changed();
    await loaded;
    if (!isLatest()) return;
    if (wakesDesk && wasOpen) this.desk?.ask("refresh");
    const desk = this.#ensureDesk(identity);
    if (this.owesDeletions) this.#tellDeletions(desk, visitor).catch(() => {});
  }

  #ensureDesk(identity: Identity): Desk {
    this.desk ??= this.#open(identity);
    return this.desk;
  }

  #open(identity: Identity): Desk {
    const [{ visitor }, visitors] = [identity, this.#visitors];
    const days = Number(this.host().getAttribute("expire-days"));
    const settings = {
      endpoint: this.endpoint,
      session: identity,
      envelope: { release: RELEASE, guest: this.isGuest ? visitors.guestId() : undefined, locale: this.host().locale },
      database: visitors.databaseOf(visitor),
      guestDatabase: !this.isGuest && visitors.endGuestVisit() ? visitors.databaseOf(GUEST) : undefined,
      deletions: visitors.deletionsOf(visitor),
      name: this.name,
      expireAfterMs: days > 0 ? days * DAY_MS : undefined,
    };
    const hear: DeskListener = (kind, text) => {
      if (kind === "gossip") this.#tell({ visitor, gossip: JSON.parse(text) });
      else if (kind === "appended") this.listener.appended(text);
      else this.listener.changed();
    };
    return new Desk(settings, (request) => this.#relay(request), hear);
  }

  /** To the desk, a page that may not speak for its visitor looks offline, so its work waits and nothing is lost. */
  async #relay(request: Request): Promise<Response> {
    const response = await this.#line.send(request);
    if (response.status !== 401 && response.status !== 409) return response;
    void this.check({ wakesDesk: false });
    throw new TypeError("The visitor or the release has changed.");
  }

  /** The desk of whoever is there now. */
  async opened(): Promise<Desk> {
    const isSure = () => this.desk && !this.isInDoubt;
    if (this.#checking) await atMost(PRECAUTION_MS, this.#checking);
    if (!isSure()) await this.#checking;
    if (!isSure()) await this.check();
    if (this.desk && isSure()) return this.desk;
    throw failure(this.trouble?.code ?? "closed", this.trouble?.message ?? "The chat has closed.");
  }

  /** Lets a guest's conversation follow them if they sign in soon, in this tab. */
  noteActivity(): void {
    this.wasSignedOut = false;
    if (this.isGuest) this.#visitors.noteGuestActivity();
  }

  /** Deletes one conversation, or everything. Rejects if the server could not be told, which is then tried again. */
  async delete(id: string | undefined): Promise<void> {
    const [desk, { visitor = "", identity }, visitors] = [await this.opened(), this, this.#visitors];
    if (identity?.syncs)
      visitors.setDeletions(visitor, { ...visitors.deletionsOf(visitor), [id ?? EVERYTHING]: Date.now() });
    await desk.act("delete", id);
    if (id === undefined) {
      visitors.keptOf(visitor).clear();
      this.erasures++;
      this.#tell({ visitor, isForgotten: true });
    }
    this.listener.changed();
    if (identity?.syncs) await this.#tellDeletions(desk, visitor);
  }

  async #tellDeletions(desk: Desk, visitor: string): Promise<void> {
    const told = this.#visitors.deletionsOf(visitor);
    await desk.act("tellDeletions");
    const since = Object.entries(this.#visitors.deletionsOf(visitor) ?? {}).filter(([id, time]) => told?.[id] !== time);
    this.#visitors.setDeletions(visitor, Object.fromEntries(since));
  }

  /** It works without the server too, because the shop may have ended the customer's session already. */
  async signOut(): Promise<void> {
    const { browser } = this.#visitors;
    // The check also takes in what the customer wrote as a guest, if the chat has not been opened since.
    const handedOver = this.check().then(() => (this.isGuest ? undefined : this.desk?.act("handOver")));
    await atMost(
      HAND_OVER_MS,
      handedOver.catch(() => {}),
    );
    const customer = this.identity && !this.isGuest ? this.identity.visitor : browser.get<string>("customer");
    this.#tell({ isSignedOut: true });
    this.#leave();
    browser.set("customer", undefined);
    if (customer) await this.#visitors.erase(customer);
  }

  #leave(): void {
    this.#stop();
    this.identity = this.trouble = undefined;
    this.#isDormant = true;
    this.erasures++;
    this.#visitors.tab.set("identity", undefined);
    this.listener.changed();
  }

  #stop(): void {
    clearTimeout(this.#timer);
    this.#checks++;
    this.desk?.close();
    this.desk = this.#checking = undefined;
  }

  close(): void {
    this.#ended.abort();
    this.#stopListening();
    this.#stop();
  }
}
