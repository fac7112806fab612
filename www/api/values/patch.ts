import type { Stored, StoredObject } from "./stored.js";

export type Path = (string | number)[];
export type Operation =
  | ["=", Path, value: Stored]
  | ["-", Path]
  | ["+", Path, text: string]
  | ["~", Path, start: number, removed: number, items: Stored[]];

type Container = StoredObject | Stored[];

const MAX_SPREAD = 10_000;

function check(fits: boolean): asserts fits {
  if (!fits) throw new Error("The patch does not fit the value.");
}

/** Applies patches to a copy of `before`. Only what they touch is copied, and only once. */
export function patched(before: Stored | undefined, patches: Operation[][]): Stored {
  const root: StoredObject = before === undefined ? {} : { value: before };
  const copied = new Set<Stored>();

  function own(parent: Container, step: string | number): Container {
    const child = read(parent, step);
    check(typeof child === "object" && child !== null);
    if (copied.has(child)) return child;
    const copy = Array.isArray(child) ? child.slice() : { ...child };
    copied.add(copy);
    write(parent, step, copy);
    return copy;
  }

  for (const operations of patches) {
    for (const operation of operations) {
      let parent: Container = root;
      let step: string | number = "value";
      for (const next of operation[1]) {
        parent = own(parent, step);
        step = next;
      }
      if (operation[0] === "=") {
        write(parent, step, operation[2]);
      } else if (operation[0] === "-") {
        check(!Array.isArray(parent));
        delete parent[step];
      } else if (operation[0] === "+") {
        const text = read(parent, step);
        check(typeof text === "string" && typeof operation[2] === "string");
        write(parent, step, text + operation[2]);
      } else {
        check(operation[0] === "~");
        splice(own(parent, step), operation[2], operation[3], operation[4]);
      }
    }
  }
  check(root.value !== undefined);
  return root.value;
}

const read = (parent: Container, step: string | number) =>
  Object.hasOwn(parent, step) ? (parent as StoredObject)[step] : undefined;

function write(parent: Container, step: string | number, value: Stored): void {
  const exists = Array.isArray(parent) ? typeof step === "number" && step in parent : typeof step === "string";
  check(exists && step !== "__proto__" && value !== undefined);
  (parent as StoredObject)[step] = value;
}

function splice(list: Container, start: number, removed: number, items: Stored[]): void {
  check(Array.isArray(list) && Array.isArray(items) && start >= 0 && removed >= 0 && start + removed <= list.length);
  list.splice(start, removed, ...items.slice(0, MAX_SPREAD));
  if (items.length > MAX_SPREAD) {
    const rest = list.splice(start + MAX_SPREAD);
    for (const item of items.slice(MAX_SPREAD).concat(rest)) list.push(item);
  }
}
