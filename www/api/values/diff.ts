// Compares a live value with its stored copy, where both are. `src/state/patch.rs` gives the operations.
import { BaseMessage, isBlankField } from "../messages/classes.js";
import type { Operation, Path } from "./patch.js";
import { type Fields, Freezer, Refusal, type Stored, type StoredObject, shallow, within } from "./stored.js";

const MIN_EXTENDED_TEXT = 64;
const MAX_EDITED_SHRINKAGE = 16;

export function diff(before: Stored | undefined, value: unknown): Operation[] {
  const differ = new Differ();
  if (before === undefined) differ.set(value);
  else differ.value(before, value);
  return differ.operations;
}

function same(stored: Stored | undefined, value: unknown): boolean {
  if (stored === value) return value !== undefined && (value !== 0 || Object.is(value, 0));
  if (typeof value === "string" || stored === undefined) return false;
  if (value instanceof BaseMessage) return sameMessage(stored, value);
  const level = shallow(value);
  if (Array.isArray(level)) return sameItems(stored, level);
  if (!isObject(level) || !isObject(stored)) return level === stored;
  return !(level instanceof Refusal) && sameFields(stored, level);
}

function sameItems(stored: Stored, items: unknown[]): boolean {
  if (!Array.isArray(stored) || stored.length !== items.length) return false;
  for (let index = 0; index < items.length; index++) if (!same(stored[index], items[index])) return false;
  return true;
}

function sameFields(stored: StoredObject, fields: Fields): boolean {
  const keys = Object.keys(stored);
  let index = 0;
  for (const key in fields) if (keys[index++] !== key || !same(stored[key], fields[key])) return false;
  return index === keys.length;
}

/** The same as comparing with `shallow(message)`, but it allocates nothing: long threads spend their time here. */
function sameMessage(stored: Stored, message: BaseMessage): boolean {
  if ((stored as StoredObject | null)?.$ !== message.type) return false;
  // Reading these two by name is far faster than by a key that varies.
  const { content, id } = stored as StoredObject;
  let unmatched = -1;
  for (const _ in stored as StoredObject) unmatched++;
  for (const key in message) {
    const field: unknown = message[key as keyof BaseMessage];
    if (field === undefined || key === "type") continue;
    if (typeof field === "string") {
      if (field !== (key === "content" ? content : key === "id" ? id : (stored as StoredObject)[key])) return false;
    } else if (isBlankField(key, field)) continue;
    else if (!same((stored as StoredObject)[key], field)) return false;
    unmatched--;
  }
  return unmatched === 0;
}

const isObject = (value: unknown): value is Fields =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** An object puts such keys first, whenever they are set. */
const isIndex = (key: string) => String(Number(key) >>> 0) === key;

class Differ {
  readonly operations: Operation[] = [];
  readonly #path: Path = [];
  readonly #freezer = new Freezer();

  set(value: unknown): void {
    this.operations.push(["=", this.#path.slice(), this.#freezer.freeze(value)]);
  }

  value(before: Stored, value: unknown): void {
    const level = shallow(value);
    if (level === before) return;
    const mark = this.operations.length;
    if (typeof level === "string") {
      if (
        typeof before === "string" &&
        before.length >= MIN_EXTENDED_TEXT &&
        level.startsWith(before) &&
        !/[\ud800-\udbff]/.test(before.slice(-1))
      ) {
        this.#freezer.spend(level.length);
        this.operations.push(["+", this.#path.slice(), level.slice(before.length)]);
        return;
      }
    } else if (typeof level === "object" && !(level instanceof Refusal)) {
      this.#freezer.enter(value);
      const isEdited = Array.isArray(before)
        ? Array.isArray(level) && this.#list(before, level)
        : isObject(before) && isObject(level) && this.#object(before, level);
      this.#freezer.leave();
      if (isEdited) return;
    }
    this.operations.length = mark;
    this.set(value);
  }

  /** Edits the part at `step`, or sets it if there is nothing `before`. */
  #part(step: string | number, before: Stored | undefined, value: unknown): void {
    this.#path.push(step);
    try {
      if (before === undefined) this.set(value);
      else this.value(before, value);
    } catch (thrown) {
      throw within(step, thrown);
    }
    this.#path.pop();
  }

  /** Returns whether editing is better than replacing. */
  #object(before: StoredObject, after: Fields): boolean {
    const [oldKeys, keys] = [Object.keys(before), Object.keys(after)];
    if (keys.length * 2 < oldKeys.length) return false;
    let [next, kept] = [0, 0];
    for (const key of oldKeys) {
      for (
        let added = keys[next];
        added !== key && added && isIndex(added) && !Object.hasOwn(before, added);
        added = keys[++next]
      ) {
        this.#part(added, undefined, after[added]);
      }
      if (keys[next] === key) {
        if (!same(before[key], after[key])) this.#part(key, before[key], after[key]);
        next++;
        kept++;
      } else {
        // A key that has moved is removed here and set again below, in its new place.
        this.operations.push(["-", [...this.#path, key]]);
      }
    }
    if (kept * 2 < oldKeys.length) return false;
    for (const key of keys.slice(next)) this.#part(key, undefined, after[key]);
    return true;
  }

  /** Returns whether editing is better than replacing. */
  #list(before: Stored[], after: unknown[]): boolean {
    if (after.length * MAX_EDITED_SHRINKAGE < before.length) return false;
    let [old, next, kept] = [0, 0, 0];
    // Keeps the search for matching items linear.
    let budget = 2 * (before.length + after.length);
    const matches = (skipped: number, added: number) =>
      next + added < after.length && same(before[old + skipped], after[next + added]);
    while (old < before.length && next < after.length) {
      if (same(before[old], after[next])) {
        kept++;
      } else {
        let [removed, added] = [0, 0];
        const reach = Math.max(before.length - old, after.length - next);
        for (
          let distance = 1;
          distance < reach && removed + added === 0 && budget-- > 0 && !matches(distance, distance);
          distance++
        ) {
          if (matches(distance, 0)) removed = distance;
          else if (matches(0, distance)) added = distance;
        }
        if (removed + added > 0) {
          this.#splice(after, next, removed, added);
          old += removed;
          next += added;
          continue;
        }
        this.#part(next, before[old], after[next]);
      }
      old++;
      next++;
    }
    if (old < before.length || next < after.length) this.#splice(after, next, before.length - old, after.length - next);
    return kept > 0 || after.length * 2 >= before.length;
  }

  #splice(after: unknown[], start: number, removed: number, added: number): void {
    const items: Stored[] = [];
    try {
      while (items.length < added) items.push(this.#freezer.freeze(after[start + items.length]));
    } catch (thrown) {
      throw within(start + items.length, thrown);
    }
    this.operations.push(["~", this.#path.slice(), start, removed, items]);
  }
}
