// The types that JSON lacks, as `{ $: tag, v: contents }`.

const VIEWS = [
  Uint8Array,
  Int8Array,
  Uint8ClampedArray,
  Int16Array,
  Uint16Array,
  Int32Array,
  Uint32Array,
  Float32Array,
  Float64Array,
  BigInt64Array,
  BigUint64Array,
  DataView,
];
const ERRORS = [EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError];
const CHUNK = 0x2000;

function toBase64(bytes: Uint8Array): string {
  let binary = "";
  for (let at = 0; at < bytes.length; at += CHUNK) {
    binary += String.fromCharCode.apply(null, bytes.subarray(at, at + CHUNK) as unknown as number[]);
  }
  return btoa(binary);
}

function fromBase64(text: string): ArrayBuffer {
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at);
  return bytes.buffer;
}

/** `undefined` if the value is of none of these types. The contents are still live. */
export function toTagged(value: unknown): { $: string; v?: unknown } | undefined {
  if (value === undefined) return { $: "undefined" };
  if (typeof value === "number") return { $: "Number", v: Object.is(value, -0) ? "-0" : String(value) };
  if (typeof value === "bigint") return { $: "BigInt", v: String(value) };
  // The tag, unlike `instanceof`, holds for a value from another frame.
  const $ = value instanceof Error ? "Error" : Object.prototype.toString.call(value).slice(8, -1);
  if (ArrayBuffer.isView(value))
    return { $, v: toBase64(new Uint8Array(value.buffer, value.byteOffset, value.byteLength)) };
  switch ($) {
    case "Date":
      return { $, v: (value as Date).getTime() };
    case "RegExp":
      return { $, v: [(value as RegExp).source, (value as RegExp).flags] };
    case "Map":
    case "Set":
      return { $, v: [...(value as Iterable<unknown>)] };
    case "ArrayBuffer":
      return { $, v: toBase64(new Uint8Array(value as ArrayBuffer)) };
    case "Error": {
      const error = value as Error & { errors?: unknown };
      const hidden = ["name", "message", "stack", "cause", "errors"].filter(
        (key) => key in error && !Object.keys(error).includes(key),
      );
      return { $, v: [Object.fromEntries(hidden.map((key) => [key, error[key as keyof Error]])), { ...error }] };
    }
    default:
      return undefined;
  }
}

/** `contents` is already live. An unknown tag is ordinary data, which `plain` gives. */
export function fromTagged(tag: string, contents: unknown, plain: () => unknown): unknown {
  switch (tag) {
    case "undefined":
      return undefined;
    case "Number":
      return Number(contents);
    case "BigInt":
      return BigInt(contents as string);
    case "Date":
      return new Date(contents as number);
    case "RegExp":
      return new RegExp(...(contents as [string, string]));
    case "Map":
      return new Map(contents as [unknown, unknown][]);
    case "Set":
      return new Set(contents as unknown[]);
    case "ArrayBuffer":
      return fromBase64(contents as string);
    case "Error":
      return toError(...(contents as [object, object]));
    default: {
      const View = VIEWS.find(({ name }) => name === tag) as (new (buffer: ArrayBuffer) => unknown) | undefined;
      return View ? new View(fromBase64(contents as string)) : plain();
    }
  }
}

function toError(hidden: { name?: string }, visible: object): Error {
  const error =
    hidden.name === "AggregateError"
      ? new AggregateError([])
      : new (ERRORS.find(({ name }) => name === hidden.name) ?? Error)();
  for (const [fields, enumerable] of [
    [hidden, false],
    [visible, true],
  ] as const) {
    for (const [key, value] of Object.entries(fields))
      Object.defineProperty(error, key, { value, enumerable, writable: true, configurable: true });
  }
  return error;
}
