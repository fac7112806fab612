// What differs between two states.

export interface Change {
  kind: "added" | "removed" | "changed";
  path: string;
  before?: unknown;
  after?: unknown;
}

export interface FieldChanges {
  field: string;
  counts: Record<Change["kind"], number>;
  /** The first few, which is all that anyone reads. */
  first: Change[];
}

const KEPT = 30;

type Fields = Record<string, unknown>;

const tagOf = (value: unknown) => Object.prototype.toString.call(value);

export const isFields = (value: unknown): value is Fields => tagOf(value) === "[object Object]";

const bytesOf = (value: ArrayBuffer | ArrayBufferView) =>
  value instanceof ArrayBuffer
    ? new Uint8Array(value)
    : new Uint8Array(value.buffer, value.byteOffset, value.byteLength);

function areAlike(one: ArrayLike<unknown>, other: ArrayLike<unknown>): boolean {
  if (one.length !== other.length) return false;
  for (let at = 0; at < one.length; at++) if (!isSame(one[at], other[at])) return false;
  return true;
}

function isSame(one: unknown, other: unknown): boolean {
  if (Object.is(one, other)) return true;
  if (typeof one !== "object" || one === null) return false;
  if (Array.isArray(one)) return Array.isArray(other) && areAlike(one, other);
  if (tagOf(one) !== tagOf(other)) return false;
  if (one instanceof Date) return Object.is(one.getTime(), (other as Date).getTime());
  if (one instanceof Map || one instanceof Set) return areAlike([...one], [...(other as Iterable<unknown>)]);
  if (one instanceof ArrayBuffer || ArrayBuffer.isView(one))
    return areAlike(bytesOf(one), bytesOf(other as typeof one));
  if ((one instanceof RegExp || one instanceof Error) && String(one) !== String(other)) return false;
  const [left, right, keys] = [one as Fields, other as Fields, Object.keys(one)];
  return (
    keys.length === Object.keys(right).length &&
    keys.every((key) => Object.hasOwn(right, key) && isSame(left[key], right[key]))
  );
}

function* inList(before: unknown[], after: unknown[], path: string): Generator<Change> {
  let [start, oldEnd, newEnd] = [0, before.length, after.length];
  while (start < oldEnd && start < newEnd && isSame(before[start], after[start])) start++;
  while (start < oldEnd && start < newEnd && isSame(before[oldEnd - 1], after[newEnd - 1])) {
    oldEnd--;
    newEnd--;
  }
  if (oldEnd === newEnd) {
    for (let at = start; at < newEnd; at++) yield* inValue(before[at], after[at], `${path}[${at}]`);
    return;
  }
  for (let at = start; at < oldEnd; at++) yield { kind: "removed", path: `${path}[${at}]`, before: before[at] };
  for (let at = start; at < newEnd; at++) yield { kind: "added", path: `${path}[${at}]`, after: after[at] };
}

const keysOf = (before: object, after: object) => [...new Set([...Object.keys(before), ...Object.keys(after)])];

function* atKey(before: Fields, after: Fields, key: string, path: string): Generator<Change> {
  if (!Object.hasOwn(before, key)) yield { kind: "added", path, after: after[key] };
  else if (!Object.hasOwn(after, key)) yield { kind: "removed", path, before: before[key] };
  else yield* inValue(before[key], after[key], path);
}

function* inValue(before: unknown, after: unknown, path: string): Generator<Change> {
  if (Array.isArray(before) && Array.isArray(after)) yield* inList(before, after, path);
  else if (isSame(before, after)) return;
  else if (isFields(before) && isFields(after))
    for (const key of keysOf(before, after)) yield* atKey(before, after, key, `${path}.${key}`);
  else yield { kind: "changed", path, before, after };
}

export function changesBetween(before: object, after: object): FieldChanges[] {
  return keysOf(before, after).flatMap((field) => {
    const found: FieldChanges = { field, counts: { added: 0, removed: 0, changed: 0 }, first: [] };
    for (const change of atKey(before as Fields, after as Fields, field, field)) {
      found.counts[change.kind]++;
      if (found.first.length < KEPT) found.first.push(change);
    }
    return found.first.length > 0 ? [found] : [];
  });
}
