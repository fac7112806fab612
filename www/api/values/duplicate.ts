import { BaseMessage } from "../messages/classes.js";
import { type Fields, isPlain, setField } from "./stored.js";

/** Copies plain containers and messages all the way down. Anything else is shared. */
export function duplicate<T>(value: T, copies = new Map<unknown, unknown>()): T {
  if (typeof value !== "object" || value === null) return value;
  if (copies.has(value)) return copies.get(value) as T;
  const begin = <Copy>(copy: Copy): Copy & T => {
    copies.set(value, copy);
    return copy as Copy & T;
  };
  if (Array.isArray(value)) {
    const items = begin<unknown[]>([]);
    for (const item of value) items.push(duplicate(item, copies));
    return items;
  }
  if (value instanceof Map) {
    const entries = begin(new Map());
    for (const [key, item] of value) entries.set(key, duplicate(item, copies));
    return entries;
  }
  if (value instanceof Set) {
    const items = begin(new Set());
    for (const item of value) items.add(duplicate(item, copies));
    return items;
  }
  if (value instanceof Date || value instanceof ArrayBuffer || ArrayBuffer.isView(value))
    return begin(structuredClone(value));
  if (!(value instanceof BaseMessage) && !isPlain(value)) return value;
  const fields = begin<object>(Object.create(Object.getPrototypeOf(value)));
  for (const key of Object.keys(value)) setField(fields, key, duplicate((value as Fields)[key], copies));
  return fields;
}
