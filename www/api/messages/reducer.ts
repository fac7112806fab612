import { errorOf } from "../errors.js";
import type { BaseMessage } from "./classes.js";
import { type MessageLike, toMessages } from "./coerce.js";

export type Messages = MessageLike | MessageLike[];

export const REMOVE_ALL_MESSAGES = "__remove_all__";

const ID_BYTES = 12;
const randomBytes = new Uint8Array(ID_BYTES * 64);
let unusedBytes = 0;

/** `crypto.randomUUID` is missing on pages that are not served over HTTPS. */
export function newMessageId(): string {
  if (unusedBytes === 0) unusedBytes = crypto.getRandomValues(randomBytes).length;
  unusedBytes -= ID_BYTES;
  const binary = String.fromCharCode(...randomBytes.subarray(unusedBytes, unusedBytes + ID_BYTES));
  return btoa(binary).replace(/[+/]/g, "_");
}

/** Appends messages, replaces those with a known id, and carries out removals. */
export function addMessages(current: Messages, update: Messages): BaseMessage[] {
  let merged = toMessages(current);
  let incoming = toMessages(update);
  for (const message of merged) message.id ??= newMessageId();
  const lastClearing = incoming.findLastIndex(({ type, id }) => type === "remove" && id === REMOVE_ALL_MESSAGES);
  if (lastClearing >= 0) [merged, incoming] = [[], incoming.slice(lastClearing + 1)];

  // A message with no id yet cannot be in the list, so most updates need no search.
  const named = new Set(incoming.map(({ id }) => id).filter((id) => id != null));
  const places = new Map<string | undefined, number>();
  if (named.size > 0) merged.forEach(({ id }, place) => void (named.has(id as string) && places.set(id, place)));

  const removed = new Set<string | undefined>();
  for (const message of incoming) {
    message.id ??= newMessageId();
    const place = places.get(message.id);
    if (message.type !== "remove") {
      removed.delete(message.id);
      if (place === undefined) places.set(message.id, merged.push(message) - 1);
      else merged[place] = message;
    } else if (place === undefined) {
      throw errorOf("INVALID_UPDATE", `Cannot remove message "${message.id}": there is none with that id.`);
    } else {
      removed.add(message.id);
    }
  }
  return removed.size > 0 ? merged.filter(({ id }) => !removed.has(id)) : merged;
}
