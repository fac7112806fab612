// Copies, compares and encodes a JS program's values for `JsCodec` in `src/web/codec.rs`.
import { diff } from "./diff.js";
import { toJson } from "./json.js";
import { type Operation, patched } from "./patch.js";
import { asRefusal, type Stored, thaw } from "./stored.js";

export const codec = {
  capture(value: unknown, before: Stored | undefined) {
    // Many channels hold a count, a flag or a label.
    if (typeof value !== "object" && value !== undefined && Object.is(value, before)) return undefined;
    if (typeof value === "boolean" || (Number.isSafeInteger(value) && !Object.is(value, -0)))
      return { patch: `[["=",[],${value}]]`, frozen: value };
    try {
      const operations = diff(before, value);
      if (operations.length === 0) return undefined;
      return { patch: toJson(operations), frozen: patched(before, [operations]) };
    } catch (thrown) {
      throw asRefusal(thrown);
    }
  },
  replay: (before: Stored | undefined, patches: string) => patched(before, JSON.parse(`[${patches}]`) as Operation[][]),
  thaw,
  encode: toJson,
};
