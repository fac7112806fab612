import type { Failure } from "./native.js";
import type { Strings } from "./strings/en.js";

const TROUBLES: [code: RegExp, words: keyof Strings][] = [
  [/^INVALID_ARGUMENT/, "tooLong"],
  [/^STORAGE_FULL/, "storageFull"],
  [/^STORAGE_/, "storageDenied"],
  [/^DAMAGED_/, "damaged"],
  [/^(outdated|NEWER_FORMAT|WASM_|INTERNAL_)/, "outdated"],
  [/^(offline|shop_failed|unknown|closed)/, "unreachable"],
  [/^(MODEL_RATE_LIMIT|rate_limited)/, "rateLimited"],
  [/^MODEL_QUOTA/, "unavailable"],
  [/^bad_request/, "checkForm"],
];

/** Which words tell a shopper of this failure. */
export const troubleOf = ({ code }: Pick<Failure, "code">): keyof Strings =>
  TROUBLES.find(([pattern]) => pattern.test(code))?.[1] ?? "failed";

export const referenceOf = ({ message }: Failure) => message.match(/Reference: (\w{8})/)?.[1];
