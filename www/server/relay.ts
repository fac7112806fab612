// Makes each model call once. Its reply is copied to the store, where any handler can rejoin it.
import * as v from "valibot";
import { reserve } from "./budget.js";
import { Refused } from "./events.js";
import { Feed } from "./feed.js";
import type { ModelCall } from "./model-call.js";
import { ProviderReply } from "./provider.js";
import { MINUTE_MS, sleep } from "./time.js";
import { Id, type Visit } from "./visit.js";

const KEEP_REPLY_MS = 5 * MINUTE_MS;
const CALL_LIMIT_MS = 3 * MINUTE_MS;
/** A claim that is not renewed in this time belongs to a process that has died. */
const CLAIM_MS = 10_000;
const COPY_MS = 250;
const POLL_MS = 50;
/** Few scripts take more than a token for two bytes. */
const BYTES_A_TOKEN = 2;
/** The last entry of a copied reply. */
const END = "";

const stopKey = ({ visitor }: Visit, turn: string) => `stopped:${visitor}:${turn}`;
const stopped = () => new Refused(410, "stopped", "The shopper stopped this reply.");

export async function stop(visit: Visit, sent: unknown): Promise<object> {
  await visit.store.set(stopKey(visit, v.parse(v.object({ turn: Id }), sent).turn), "1", KEEP_REPLY_MS);
  return {};
}

export async function relay(visit: Visit, call: ModelCall): Promise<Response> {
  const { store } = visit;
  const [claim, copy] = [`reply:${visit.visitor}:${call.key}`, `copy:${crypto.randomUUID()}`];
  while (!(await store.add(claim, copy, CLAIM_MS))) {
    const running = await store.get(claim);
    if (running) return rejoin(visit, claim, running);
  }
  return new Promise((respond, refuse) => visit.waitUntil(lead(visit, call, claim, copy, respond).catch(refuse)));
}

/** Calls the model, and reads its reply to the end whether or not the page stays. */
async function lead(visit: Visit, call: ModelCall, claim: string, copy: string, respond: (response: Response) => void) {
  const { store, options, customer, fail } = visit;
  const [controller, deadline] = [new AbortController(), Date.now() + CALL_LIMIT_MS];
  let [uncopied, renewed, saving] = ["", Date.now(), Promise.resolve()];

  async function save(): Promise<void> {
    const events = uncopied;
    uncopied = "";
    const [, isStopped] = await Promise.all([
      events && store.push(copy, events, KEEP_REPLY_MS),
      store.get(stopKey(visit, call.turn)),
    ]);
    if (isStopped) controller.abort(stopped());
    if (Date.now() > deadline) controller.abort(new Error("The reply took more than three minutes."));
    if (Date.now() - renewed < CLAIM_MS / 3) return;
    renewed = Date.now();
    await store.set(claim, copy, CLAIM_MS);
  }
  // A copy with a gap must not be continued, so after one failure nothing more is saved.
  const copier = setInterval(() => {
    saving = saving.then(save);
    saving.catch((cause) => controller.abort(cause));
  }, COPY_MS);

  let reply: ProviderReply | undefined;
  let feed: Feed | undefined;
  let account: (() => Promise<void>) | undefined;
  try {
    if (await store.get(stopKey(visit, call.turn))) throw stopped();
    if (options.enabled && !(await options.enabled({ customer })))
      throw new Refused(429, "insufficient_quota", "The assistant is switched off.");
    const reserved = call.maxTokens + Math.ceil(new TextEncoder().encode(call.body).length / BYTES_A_TOKEN);
    const settle = await reserve(visit, reserved);
    account = async () => {
      const tokens = reply?.tokens ?? reserved;
      const outcome = reply?.isWhole ? "whole" : controller.signal.reason instanceof Refused ? "stopped" : "failed";
      visit.report({ type: "model_call", step: call.step, tokens, outcome });
      await settle(tokens);
    };
    reply = await ProviderReply.request(visit, call, controller.signal);
    feed = new Feed();
    respond(feed.response);
    const pass = (events: string) => {
      feed?.send(events);
      uncopied += events;
    };
    // The page sees a reply with no ending, and asks again.
    await reply.read(pass).catch((cause) => cause instanceof Refused || fail(cause));
  } finally {
    clearInterval(copier);
    const isKept = await saving.then(save).then(() => reply?.isWhole, fail);
    await (isKept ? store.set(claim, copy, KEEP_REPLY_MS - CLAIM_MS) : store.delete(claim, copy)).catch(fail);
    await Promise.all([account && store.push(copy, END, KEEP_REPLY_MS), account?.()]).catch(fail);
    feed?.close();
  }
}

/** The reply from its start. */
function rejoin(visit: Visit, claim: string, copy: string): Response {
  const [{ store }, feed] = [visit, new Feed()];
  async function follow(): Promise<void> {
    for (let seen = 0; feed.isOpen; await sleep(POLL_MS)) {
      const isClaimed = (await store.get(claim)) === copy;
      const entries = await store.range(copy, seen);
      seen += entries.length;
      feed.send(entries.join(""));
      if (entries.at(-1) === END || !isClaimed) return;
    }
  }
  void follow()
    .catch(visit.fail)
    .finally(() => feed.close());
  return feed.response;
}
