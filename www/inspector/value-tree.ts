// Shows any stored value as text. Nothing is drawn until it is opened, and nothing long is drawn whole.
import { AIMessage, BaseMessage } from "../api/index.js";
import { type Child, html } from "../elements/dom.js";
import { clip, count, plural } from "./format.js";
import { fold, span } from "./parts.js";

const GROUP = 50;
const LINE = 120;
const PASSAGE = 4000;

/** Draws the places from `start` up to `end`, in nested ranges if there are more than `most`. */
export function ranges(end: number, draw: (start: number, end: number) => Child[], most = GROUP, start = 0): Child[] {
  if (end - start <= most) return draw(start, end);
  let size = most;
  while (size * GROUP < end - start) size *= GROUP;
  return Array.from({ length: Math.ceil((end - start) / size) }, (_, part) => {
    const [from, to] = [start + part * size, Math.min(start + (part + 1) * size, end)];
    return fold([span("key", `${count(from)} to ${count(to - 1)}`)], () => ranges(to, draw, most, from));
  });
}

export function gist(message: BaseMessage): string {
  const calls = AIMessage.isInstance(message) ? message.tool_calls.map(({ name }) => `${name}()`) : [];
  return clip([message.text, ...calls].filter(Boolean).join(" "), LINE);
}

function listOf(value: object): ArrayLike<unknown> | undefined {
  if (value instanceof Map || value instanceof Set) return [...value];
  if (value instanceof ArrayBuffer) return new Uint8Array(value);
  if (value instanceof DataView) return new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
  return Array.isArray(value) || ArrayBuffer.isView(value) ? (value as ArrayLike<unknown>) : undefined;
}

const isBlank = (value: unknown) =>
  value === undefined || (typeof value === "object" && value !== null && Object.keys(value).length === 0);

function keysOf(value: object): string[] {
  if (value instanceof Error) return Object.getOwnPropertyNames(value);
  return Object.keys(value).filter((key) => !(BaseMessage.isInstance(value) && isBlank(value[key])));
}

const isBranch = (value: unknown): value is object =>
  typeof value === "object" && value !== null && !(value instanceof Date || value instanceof RegExp);

function outline(value: unknown): string {
  if (typeof value === "string") return `"${clip(value, LINE)}"`;
  if (typeof value === "bigint") return `${value}n`;
  if (value instanceof Date) return value.toJSON() ?? "Invalid Date";
  if (!isBranch(value) || value instanceof Error) return Object.is(value, -0) ? "-0" : clip(String(value), LINE);
  if (BaseMessage.isInstance(value)) return `${value.type}: ${gist(value)}`;
  const list = listOf(value);
  if (list) return `${Array.isArray(value) ? "" : `${value.constructor.name} of `}${plural(list.length, "item")}`;
  const fields = Object.keys(value).map((key, place) => {
    const item: unknown = Reflect.get(value, key);
    return place < 8 && `${key}: ${isBranch(item) ? "…" : outline(item)}`;
  });
  return clip(`{ ${fields.filter(Boolean).join(", ")} }`, LINE);
}

/** The trees of a value's items or fields. */
export function branches(value: object): Child[] {
  const list = listOf(value);
  const keys = list ? [] : keysOf(value);
  const draw = (at: number) => valueTree(keys[at] ?? String(at), Reflect.get(list ?? value, keys[at] ?? at));
  return ranges((list ?? keys).length, (start, end) =>
    Array.from({ length: end - start }, (_, at) => draw(start + at)),
  );
}

export function passages(text: string): Child[] {
  // A cut never falls between the halves of a surrogate pair.
  const cut = (at: number) => ((text.codePointAt(at - 1) ?? 0) > 0xffff ? at + 1 : at);
  return ranges(text.length, (start, end) => [html("pre", {}, text.slice(cut(start), cut(end)))], PASSAGE);
}

export function valueTree(label: string, value: unknown, isOpen = false): HTMLElement {
  const line = [span("key", clip(label, LINE)), " ", span(`value ${typeof value}`, outline(value))];
  if (typeof value === "string" && (value.length > LINE || value.includes("\n")))
    return fold(line, () => [span("note", plural(value.length, "character")), ...passages(value)], isOpen);
  if (isBranch(value) && (listOf(value) ?? keysOf(value)).length > 0) return fold(line, () => branches(value), isOpen);
  return html("div", { class: "leaf" }, ...line);
}
