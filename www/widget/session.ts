// Finds out who is there, and keeps that visitor's desk open.
import { ready } from "../api/wasm.js";
import { sleep } from "../server/time.js";
import { Checks } from "./checks.js";
import type { Kept } from "./kept.js";
import { failure, Line } from "./line.js";
import { Desk, type DeskListener, type Failure, type Identity } from "./native.js";
import { type Gossip, Tabs } from "./tabs.js";
import type { Host } from "./types.js";
import { GUEST, Visitors } from "./visitors.js";

const FIRST_CHECK_MS = 15_000;
/** A tab that knows who was last there gives up sooner, and takes itself to be offline. */
const LATER_CHECK_MS = 5000;
/** How long a message waits for a check that is only a precaution. */
const PRECAUTION_MS = 1000;

export interface SessionListener {
  /** The visitor, the desk or the trouble has changed. */
  changed(): void;
  appended(text: string): void;
}

export class Session {
  identity: Identity | undefined;
  desk: Desk | undefined;
  /** The visitor may have changed, so nothing of theirs is shown. */
  isInDoubt = false;
  /** The customer's session ended by itself, with their conversation in view. */
  wasSignedOut = false;
  /** Counts the times that the visitor's drafts were erased. */
  erasures = 0;
  readonly endpoint: string;
  readonly name: string;
  readonly visitors: Visitors;
  readonly #line: Line;
  readonly #tabs: Tabs;
  readonly #checks = new Checks(
    () => this.check(),
    () => this.listener.changed(),
  );
  readonly #ended = new AbortController();
  /** After a sign-out the shop's session may live a moment longer, and a check would bring everything back. */
  #isDormant = false;

  constructor(
    readonly host: () => Host,
    readonly listener: SessionListener,
  ) {
    const { signal } = this.#ended;
    [this.endpoint, this.name] = [host().url, host().thread ?? ""];
    [this.#line, this.visitors] = [new Line(host, this.endpoint), new Visitors(this.endpoint)];
    // Someone else may have signed in meanwhile, in another tab or on a later page.
    const returned = () => this.#isDormant || this.check();
    for (const event of ["focus", "online", "visibilitychange"])
      addEventListener(event, () => document.hidden || returned(), { signal });
    const left = () => {
      this.isInDoubt = true;
      listener.changed();
    };
    this.#tabs = new Tabs(this.endpoint, { heard: (gossip) => this.#hear(gossip), left, returned }, signal);
  }

  get visitor(): string | undefined {
    return this.isInDoubt ? undefined : this.identity?.visitor;
  }

  /** The desk, if what it holds may be shown. */
  get sureDesk(): Desk | undefined {
    return this.isInDoubt ? undefined : this.desk;
  }

  /** Why there is no desk, or why it cannot reach the server. */
  get trouble(): Failure | undefined {
    return this.#checks.trouble;
  }

  get isGuest(): boolean {
    return this.identity?.visitor === GUEST;
  }

  get kept(): Kept | undefined {
    return this.identity && this.visitors.keptOf(this.identity.visitor);
  }

  get draftKey(): string {
    return `draft:${this.name}`;
  }

  /** The shopper has turned to the chat. */
  resume(mayHaveChanged: boolean): Promise<void> {
    const doubts = mayHaveChanged && Boolean(this.identity);
    this.#isDormant = false;
    this.isInDoubt ||= doubts;
    this.listener.changed();
    return (!doubts && this.#checks.pending) || this.check();
  }

  async noticeToken(): Promise<void> {
    const hasAsked = this.identity || this.#checks.pending || this.trouble;
    if (hasAsked && (await this.#line.hasNewToken())) await this.check();
  }

  check({ wakesDesk = true } = {}): Promise<void> {
    return this.#checks.start((isLatest) => this.#identify(isLatest, wakesDesk));
  }

  /** The desk of whoever is there now. */
  async opened(): Promise<Desk> {
    if (this.#checks.pending) await Promise.race([this.#checks.pending, sleep(PRECAUTION_MS)]);
    if (!this.sureDesk) await this.#checks.pending;
    if (!this.sureDesk) await this.check();
    if (this.sureDesk) return this.sureDesk;
    throw failure(this.trouble?.code ?? "closed", this.trouble?.message ?? "The chat has closed.");
  }

  /** Lets a guest's conversation follow them if they sign in soon, in this tab. */
  noteActivity(): void {
    this.wasSignedOut = false;
    if (this.isGuest) this.visitors.noteGuestActivity();
  }

  /** Acts on it here, and has the other tabs do the same. */
  announce(gossip: Gossip): void {
    this.#tabs.tell(gossip);
    if ("isSignedOut" in gossip) this.#leave();
    else this.#hear(gossip);
  }

  close(): void {
    this.#ended.abort();
    this.#checks.cancel();
    this.#closeDesk();
  }

  #hear(said: Gossip): void {
    if ("isSignedOut" in said) {
      if (!this.isGuest) this.#leave();
    } else if (said.visitor === this.identity?.visitor) {
      if (said.gossip) return void this.desk?.ask("overhear", said.gossip);
      this.erasures++;
      this.listener.changed();
    }
  }

  async #identify(isLatest: () => boolean, wakesDesk: boolean): Promise<void> {
    const [loaded, { tab, browser }] = [ready(), this.visitors];
    loaded.catch(() => {});
    const [last, wasOpen] = [tab.get<Identity>("identity") ?? this.identity, Boolean(this.desk)];
    const asked = this.#line.identify(last ? LATER_CHECK_MS : FIRST_CHECK_MS);
    // It is nearly always the same visitor, so their conversation is read meanwhile, unseen.
    if (last && !this.identity && [GUEST, browser.get("customer")].includes(last.visitor)) {
      [this.identity, this.isInDoubt] = [last, true];
      loaded.then(() => this.identity === last && !this.#ended.signal.aborted && this.#openDesk(last)).catch(() => {});
    }
    const identity = (await asked) ?? last;
    if (!isLatest()) return;
    if (!identity) throw failure("offline", `${this.endpoint} could not be reached.`);
    if (JSON.stringify(identity) !== JSON.stringify(this.identity)) this.#become(identity);
    [this.#checks.trouble, this.isInDoubt] = [undefined, false];
    this.listener.changed();
    await loaded;
    if (!isLatest()) return;
    if (wakesDesk && wasOpen) this.desk?.ask("refresh");
    this.#openDesk(identity);
  }

  #become(identity: Identity): void {
    const [{ visitor }, { tab, browser }] = [identity, this.visitors];
    this.wasSignedOut = visitor === GUEST && this.visitor !== undefined && !this.isGuest;
    this.#closeDesk();
    this.identity = identity;
    tab.set("identity", identity);
    if (this.isGuest) return;
    browser.set("customer", visitor);
    this.visitors.carryDraft(visitor, this.draftKey);
  }

  #leave(): void {
    this.#checks.cancel();
    this.#closeDesk();
    this.identity = this.#checks.trouble = undefined;
    this.#isDormant = true;
    this.erasures++;
    this.visitors.tab.set("identity", undefined);
    this.listener.changed();
  }

  #openDesk(identity: Identity): void {
    if (this.desk) return;
    const { visitor } = identity;
    const hear: DeskListener = (kind, text) => {
      if (kind === "gossip") this.#tabs.tell({ visitor, gossip: JSON.parse(text) });
      else if (kind === "appended") this.listener.appended(text);
      else this.listener.changed();
    };
    const settings = this.visitors.arrive(identity, this.host());
    this.desk = new Desk(settings, (request) => this.#relay(request), hear, this.visitors.deletionsOf(visitor));
  }

  #closeDesk(): void {
    this.desk?.close();
    this.desk = undefined;
  }

  /** To the desk, a page that may not speak for its visitor looks offline, so its work waits and nothing is lost. */
  async #relay(request: Request): Promise<Response> {
    const response = await this.#line.send(request);
    if (response.status !== 401 && response.status !== 409) return response;
    void this.check({ wakesDesk: false });
    throw new TypeError("The visitor or the release has changed.");
  }
}
