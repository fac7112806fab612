// JSON for Rust, as bytes, because wasm-bindgen copies text one character at a time.
import type { Stored } from "./stored.js";

const SHORT_JSON = 4096;
const LONG_TEXT = 1 << 15;
const REMEMBERED_TEXTS = 16;
const GAP = "threadkeep:gap";

const encoder = new TextEncoder();

/** A long text crosses several times in a row: as an input or a result, in a checkpoint, and to a model. */
let remembered: WeakRef<Map<string, Uint8Array>> | undefined;

function encodeLongText(text: string): Uint8Array {
  const known = remembered?.deref() ?? new Map<string, Uint8Array>();
  remembered = new WeakRef(known);
  if (known.size > REMEMBERED_TEXTS) known.clear();
  const bytes = known.get(text) ?? encoder.encode(JSON.stringify(text));
  known.set(text, bytes);
  return bytes;
}

const isLongText = (value: unknown): value is string => typeof value === "string" && value.length >= LONG_TEXT;

function hasLongText(stored: Stored): boolean {
  if (typeof stored !== "object" || stored === null) return isLongText(stored);
  if (Array.isArray(stored)) return stored.some(hasLongText);
  for (const key in stored) if (hasLongText(stored[key] as Stored)) return true;
  return false;
}

function joined(pieces: Uint8Array[]): Uint8Array {
  const bytes = new Uint8Array(pieces.reduce((sum, { length }) => sum + length, 0));
  let end = 0;
  for (const piece of pieces) {
    bytes.set(piece, end);
    end += piece.length;
  }
  return bytes;
}

function aroundLongTexts(value: unknown): Uint8Array {
  const texts: Uint8Array[] = [];
  const outline = JSON.stringify(value, (_, part) => {
    if (!isLongText(part)) return part;
    texts.push(encodeLongText(part));
    return GAP;
  });
  const between = outline.split(`"${GAP}"`);
  // The value has something of its own that looks like a gap.
  if (between.length !== texts.length + 1) return encoder.encode(JSON.stringify(value));
  return joined(between.flatMap((piece, place) => [encoder.encode(piece), ...texts.slice(place, place + 1)]));
}

/** `stored` is the part of `value` that may hold long texts. */
export const toJsonBytes = (value: unknown, stored: Stored): Uint8Array =>
  hasLongText(stored) ? aroundLongTexts(value) : encoder.encode(JSON.stringify(value));

/** Short JSON is left as text, which crosses faster. */
export function toJson(stored: Stored): string | Uint8Array {
  if (hasLongText(stored)) return aroundLongTexts(stored);
  const text = JSON.stringify(stored);
  return text.length < SHORT_JSON ? text : encoder.encode(text);
}
