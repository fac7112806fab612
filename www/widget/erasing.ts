// Taking a visitor's data out of the browser.
import { sleep } from "../server/time.js";
import type { Session } from "./session.js";

const HAND_OVER_MS = 5000;

/** Like {@link forget}, it rejects if the server could not be told, which the desk then tries again. */
export async function deleteConversation(session: Session, id: string): Promise<void> {
  const desk = await session.opened();
  for (const kind of ["seen", "ratings"]) session.kept?.set(`${kind}:${id}`, undefined);
  await desk.act("delete", id);
  await desk.act("tellDeletions");
}

export async function forget(session: Session): Promise<void> {
  const [desk, { visitor = "", kept }] = [await session.opened(), session];
  await desk.act("delete");
  kept?.clear();
  session.announce({ visitor, isForgotten: true });
  await desk.act("tellDeletions");
}

/** It works without the server too, because the shop may have ended the customer's session already. */
export async function signOut(session: Session): Promise<void> {
  const { browser } = session.visitors;
  // The check also takes in what the customer wrote as a guest, if the chat has not been opened since.
  const handedOver = session.check().then(() => (session.isGuest ? undefined : session.desk?.act("handOver")));
  await Promise.race([handedOver.catch(() => {}), sleep(HAND_OVER_MS)]);
  const customer = session.identity && !session.isGuest ? session.identity.visitor : browser.get<string>("customer");
  session.announce({ isSignedOut: true });
  browser.set("customer", undefined);
  if (customer) await session.visitors.erase(customer);
}
