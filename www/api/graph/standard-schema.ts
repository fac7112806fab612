// The Standard Schema interface (https://standardschema.dev), which zod, valibot and others implement.
import { errorOf } from "../errors.js";

type Issue = { readonly message: string; readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[] };
type Verdict<Output> = { readonly value: Output; readonly issues?: undefined } | { readonly issues: readonly Issue[] };

export interface StandardSchema<Input = unknown, Output = Input> {
  readonly "~standard": {
    readonly validate: (value: unknown) => Verdict<Output> | Promise<Verdict<Output>>;
    readonly types?: { readonly input: Input; readonly output: Output };
  };
}

export type InputOf<Schema extends StandardSchema> = NonNullable<Schema["~standard"]["types"]>["input"];
export type OutputOf<Schema extends StandardSchema> = NonNullable<Schema["~standard"]["types"]>["output"];

export const isStandardSchema = (value: unknown): value is StandardSchema => "~standard" in Object(value);

export const isThenable = (value: unknown): value is PromiseLike<unknown> =>
  typeof (value as PromiseLike<unknown> | null | undefined)?.then === "function";

/** Calls `next` at once if it can, so that a synchronous schema costs no turn of the event loop. */
export const andThen = <T, Result>(value: T | PromiseLike<T>, next: (value: T) => Result) =>
  isThenable(value) ? Promise.resolve(value).then(next) : next(value);

/** The converted value, or a promise of it. */
export function validate(schema: StandardSchema, value: unknown, what: string, code: string): unknown {
  return andThen(schema["~standard"].validate(value), (verdict) => {
    if (!verdict.issues) return verdict.value;
    const describe = ({ message, path = [] }: Issue) =>
      `${[what, ...path.map((step) => String(typeof step === "object" ? step.key : step))].join(".")}: ${message}`;
    throw errorOf(code, `Invalid ${verdict.issues.map(describe).join("; ")}`, { cause: verdict.issues });
  });
}

/** What the schema makes of a missing value. */
export function defaultOf(schema: StandardSchema): unknown {
  try {
    const verdict = schema["~standard"].validate(undefined);
    if (isThenable(verdict)) return void verdict.then(undefined, () => {});
    return verdict.issues ? undefined : verdict.value;
  } catch {
    // A transform that cannot take a missing value has no default.
    return undefined;
  }
}
