import { errorOf } from "../errors.js";

const MAX_NAME_LENGTH = 2048;

/** Half a surrogate pair changes on its way into Rust, which could make two names one. */
export function toName(given: unknown, what: string): string {
  const name = typeof given === "number" || typeof given === "bigint" ? String(given) : given;
  if (typeof name === "string" && name.length <= MAX_NAME_LENGTH && !/\p{Surrogate}/u.test(name)) return name;
  throw errorOf(
    "INVALID_ARGUMENT",
    `${what} must be a number, or well-formed text of at most ${MAX_NAME_LENGTH} characters.`,
  );
}

export function toCount(given: unknown, what: string, least = 1): number {
  if (typeof given === "number" && given >= least && (Number.isInteger(given) || given === Number.POSITIVE_INFINITY))
    return Math.min(given, 2 ** 31 - 1);
  throw errorOf("INVALID_ARGUMENT", `${what} must be a whole number from ${least} up.`);
}
