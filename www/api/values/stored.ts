// The stored form of a JS value: JSON, in which an object with the key "$" stands for a richer type.
import { errorOf } from "../errors.js";
import { BaseMessage, isBlankField } from "../messages/classes.js";
import { blankMessage, isForeignMessage, toMessage } from "../messages/coerce.js";
import { fromTagged, toTagged } from "./tagged.js";

export type Stored = null | boolean | number | string | Stored[] | StoredObject;
export type StoredObject = { [key: string]: Stored };
export type Fields = Record<string, unknown>;

const MAX_DEPTH = 400;
/** Characters in one change, with each value counted as at least `VALUE_COST`. */
const MAX_SIZE = 100_000_000;
const VALUE_COST = 10;

/** Why a value cannot be stored. The path is filled in as this unwinds. */
export class Refusal {
  path = "";
  constructor(public reason: string) {}
}

export const asRefusal = (thrown: unknown): Refusal =>
  thrown instanceof Refusal
    ? thrown
    : new Refusal(`reading it threw ${thrown instanceof Error ? thrown.message : "a value"}`);

export const stepText = (step: string | number): string => (typeof step === "number" ? `[${step}]` : `.${step}`);

export const isPlain = (value: object): value is Fields => {
  const prototype = Object.getPrototypeOf(value);
  return prototype === Object.prototype || prototype === null;
};

// "$" marks a type, and assigning "__proto__" would set a prototype, so both get one more "$".
const isReserved = (key: string) => (key[0] === "$" || key[0] === "_") && /^\$*(\$|__proto__)$/.test(key);

const escapeEntry = ([key, field]: [string, unknown]) => [isReserved(key) ? `$${key}` : key, field];

function escapeKeys(fields: Fields): Fields {
  for (const key in fields) if (isReserved(key)) return Object.fromEntries(Object.entries(fields).map(escapeEntry));
  return fields;
}

export function setField(target: object, key: string, value: unknown): void {
  if (key === "__proto__")
    Object.defineProperty(target, key, { value, enumerable: true, writable: true, configurable: true });
  else (target as Fields)[key] = value;
}

/** One level of the stored form: a JSON primitive, or an array or object whose parts are still live. */
export function shallow(value: unknown): unknown {
  if (typeof value === "string" || typeof value === "boolean" || value === null) return value;
  if (typeof value === "number" && Number.isFinite(value) && !Object.is(value, -0)) return value;
  if (typeof value === "function" || typeof value === "symbol") return new Refusal(`it is a ${typeof value}`);
  if (typeof value !== "object") return toTagged(value);
  if (Array.isArray(value)) return value;
  if (isPlain(value)) return escapeKeys(value);
  if (value instanceof BaseMessage) return shallowMessage(value);
  if (isForeignMessage(value)) return shallowMessage(toMessage(value));
  const tagged = toTagged(value);
  if (tagged) return tagged;
  if ("toJSON" in value && typeof value.toJSON === "function") {
    const json: unknown = value.toJSON();
    if (json !== value) return shallow(json);
  }
  // A promise, a Blob or a DOM node has no fields, and would come back empty.
  const kind = Object.prototype.toString.call(value).slice(8, -1);
  return kind === "Object" || Object.keys(value).length > 0 ? escapeKeys({ ...value }) : new Refusal(`it is a ${kind}`);
}

function shallowMessage(message: BaseMessage): Fields {
  const stored: Fields = { $: message.type };
  const fields = escapeKeys(message as unknown as Fields);
  for (const key in fields) if (key !== "type" && !isBlankField(key, fields[key])) stored[key] = fields[key];
  return stored;
}

/** Makes stored copies, within one budget of size. */
export class Freezer {
  #size = 0;
  readonly #ancestors: unknown[] = [];

  spend(size: number): void {
    this.#size += size;
    if (this.#size > MAX_SIZE) throw new Refusal(`the change is larger than ${MAX_SIZE / 1e6} MB`);
  }

  /** Throws if `value` contains itself, or lies too deep. `leave` must follow. */
  enter(value: unknown): void {
    if (this.#ancestors.includes(value)) throw new Refusal("it refers back to a value that contains it");
    if (this.#ancestors.push(value) > MAX_DEPTH) throw new Refusal(`it is nested more than ${MAX_DEPTH} levels deep`);
  }

  leave(): void {
    this.#ancestors.pop();
  }

  freeze(value: unknown): Stored {
    const level = shallow(value);
    this.spend(typeof level === "string" ? level.length + VALUE_COST : VALUE_COST);
    if (typeof level !== "object" || level === null) return level as Stored;
    if (level instanceof Refusal) throw level;
    this.enter(value);
    let step: string | number = 0;
    try {
      if (Array.isArray(level)) {
        const items: Stored[] = [];
        for (; step < level.length; step++) items.push(this.freeze(level[step]));
        return items;
      }
      const fields: StoredObject = {};
      for (step of Object.keys(level)) fields[step] = this.freeze((level as Fields)[step]);
      return fields;
    } catch (thrown) {
      throw within(step, thrown);
    } finally {
      this.leave();
    }
  }
}

const MAX_PATH_TEXT = 300;

export function within(step: string | number, thrown: unknown): Refusal {
  const refusal = asRefusal(thrown);
  refusal.path = (stepText(step) + refusal.path).slice(0, MAX_PATH_TEXT);
  return refusal;
}

/** A live value that shares nothing with the stored one. */
export function thaw(stored: Stored): unknown {
  if (typeof stored !== "object" || stored === null) return stored;
  if (Array.isArray(stored)) return stored.map(thaw);
  const tag = stored.$;
  if (typeof tag !== "string") return thawFields(stored);
  const message = blankMessage(tag);
  if (message) return thawMessage(stored, message);
  return fromTagged(tag, stored.v === undefined ? undefined : thaw(stored.v), () => thawFields(stored));
}

function thawFields(stored: StoredObject): Fields {
  const fields: Fields = {};
  for (const key in stored) thawField(fields, key, stored[key] as Stored);
  return fields;
}

/** The two fields that every message has are set by name, which is far faster. */
function thawMessage(stored: StoredObject, message: BaseMessage): BaseMessage {
  for (const key in stored) {
    const field = stored[key] as Stored;
    if (key === "content" && typeof field === "string") message.content = field;
    else if (key === "id" && typeof field === "string") message.id = field;
    else if (key !== "$") thawField(message, key, field);
  }
  return message;
}

function thawField(target: object, key: string, stored: Stored): void {
  setField(target, key[0] === "$" && key !== "$" && isReserved(key) ? key.slice(1) : key, thaw(stored));
}

/** The stored form as JSON text. `what` names the value in an error. */
export function encode(value: unknown, what: string): string {
  try {
    return JSON.stringify(new Freezer().freeze(value));
  } catch (thrown) {
    const { path, reason } = asRefusal(thrown);
    throw errorOf("UNSTORABLE_VALUE", `Cannot save ${what}${path}: ${reason}.`);
  }
}

export const decode = (json: string): unknown => thaw(JSON.parse(json));
