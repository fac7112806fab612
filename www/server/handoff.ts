// A ticket for a person, which needs no model.
import * as v from "valibot";
import { Refused } from "./events.js";
import { Limiter } from "./limiter.js";
import { attempt, locked, recall } from "./once.js";
import { ownOrders, Passes, provenOrders, Typed } from "./orders.js";
import type { Receipt, Ticket } from "./shop.js";
import { showReceipt } from "./shown.js";
import { HOUR_MS } from "./time.js";
import { digest, type Visit } from "./visit.js";

const TICKETS_A_VISITOR = 5;
const TICKETS_AN_ADDRESS = 20;

const Said = v.pipe(v.string(), v.maxLength(8000));
const Request = v.object({
  email: v.optional(v.pipe(Typed, v.regex(/^[^\s@<>,;]+@[^\s@<>,;]+\.[^\s@<>,;]+$/, "must be an e-mail address"))),
  message: v.optional(Said),
  transcript: v.pipe(v.array(v.object({ from: v.picklist(["shopper", "assistant"]), text: Said })), v.maxLength(200)),
  passes: Passes,
});

async function whatIsKnown(visit: Visit, passes: string[]): Promise<Ticket["verified"]> {
  const { customer, store, visitor } = visit;
  // A person is needed most when the shop's systems are failing.
  const orders = await (customer ? ownOrders(visit) : provenOrders(visit, passes)).catch((cause) => {
    visit.fail(cause);
    return [];
  });
  return { customer, orders, writes: (await store.range(`writes:${visitor}`, 0)).map((write) => JSON.parse(write)) };
}

export async function handOff(visit: Visit, sent: unknown): Promise<{ ticket: Receipt; isOld?: boolean }> {
  const { shop } = visit.options;
  if (!shop.handoff) throw new Refused(404, "not_offered", "This shop has no hand-off.");
  const { passes, ...unverified } = v.parse(Request, sent);
  if (!visit.customer && !unverified.email) throw new Refused(400, "bad_request", "email: is required of a guest");
  const key = await digest("ticket", visit.visitor, visit.conversation);

  const said = await digest(unverified.email, unverified.message);

  const answer = await locked(visit, key, async () => {
    const earlier = await recall<string, Receipt>(visit, key);
    // The shopper must not think that a new note or address has reached anyone.
    if (earlier?.result) return { ticket: earlier.result, ...(earlier.terms !== said && { isOld: true }) };
    await new Limiter(visit.store, "tickets-visitor", TICKETS_A_VISITOR, HOUR_MS).admit(visit.visitor);
    await new Limiter(visit.store, "tickets-address", TICKETS_AN_ADDRESS, HOUR_MS).admit(visit.address);
    const verified = await whatIsKnown(visit, passes);
    const opened = await attempt(visit, key, said, async (context) =>
      showReceipt(await shop.handoff?.({ verified, unverified }, context)),
    );
    if (opened) visit.report({ type: "handoff", ticket: opened.reference });
    return opened && { ticket: opened };
  });
  if (!answer) throw new Refused(504, "unknown", "The shop did not answer. It is safe to ask again.");
  return answer;
}
