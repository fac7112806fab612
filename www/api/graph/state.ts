// The ways to describe a state. They all come down to a field for each key.
import { errorOf } from "../errors.js";
import type { BaseMessage } from "../messages/classes.js";
import { addMessages, type Messages } from "../messages/reducer.js";
import { duplicate } from "../values/duplicate.js";
import type { Overwrite } from "./commands.js";
import { defaultOf, type InputOf, isStandardSchema, type OutputOf, type StandardSchema } from "./standard-schema.js";

interface FieldParts {
  reducer?: (current: never, update: never) => unknown;
  initial?: () => unknown;
  valueSchema?: StandardSchema;
  updateSchema?: StandardSchema;
}

/** One key of a state. */
export class Field<Value = unknown, Update = unknown> {
  declare readonly ValueType: Value;
  declare readonly UpdateType: Update;

  constructor(readonly parts: FieldParts = {}) {}
}

export interface FieldOptions<Value, Update> {
  reducer?: (current: Value, update: Update) => Value;
  /** An older name for `reducer`. */
  value?: ((current: Value, update: Update) => Value) | null;
  default?: () => Value;
}

type FieldLike = Field | ((options?: never) => Field) | StandardSchema;
export type Spec = Record<string, FieldLike>;

type Types<Given> =
  Given extends Field<infer Value, infer Update>
    ? [Value, Update | Overwrite<Value>]
    : Given extends StandardSchema
      ? [OutputOf<Given>, InputOf<Given>]
      : Given extends (options?: never) => infer Made
        ? Types<Made>
        : never;

export type StateOf<S> = { [Key in keyof S]: Types<S[Key]>[0] } & {};
export type UpdateOf<S> = { [Key in keyof S]?: Types<S[Key]>[1] } & {};

export class AnnotationRoot<S extends Spec = Spec> {
  /** For types alone: `typeof MyState.State`. */
  declare readonly State: StateOf<S>;
  declare readonly Update: UpdateOf<S>;
  declare readonly Node: (state: StateOf<S>) => UpdateOf<S> | Promise<UpdateOf<S>>;

  constructor(readonly spec: S) {}
}

/** A state whose fields are schemas, which check and convert what is written. */
export class StateSchema<S extends Spec = Spec> extends AnnotationRoot<S> {
  get fields(): S {
    return this.spec;
  }
}

function annotate<Value, Update = Value>(options: FieldOptions<Value, Update> = {}): Field<Value, Update> {
  return new Field({ reducer: options.reducer ?? options.value ?? undefined, initial: options.default });
}

/** A field that keeps the last value written or, with a reducer, folds each update into it. */
export const Annotation = Object.assign(annotate, { Root: <S extends Spec>(spec: S) => new AnnotationRoot(spec) });

/** Copied, so that no two runs share a default. */
const initialOf = (schema: StandardSchema) => () => duplicate(defaultOf(schema));

export class ReducedValue<Value, Update = Value> extends Field<Value, Update> {
  constructor(
    schema: StandardSchema<unknown, Value>,
    options: { reducer: (current: Value, update: Update) => Value; inputSchema?: StandardSchema<unknown, Update> },
  ) {
    super({
      reducer: options.reducer,
      initial: initialOf(schema),
      valueSchema: schema,
      updateSchema: options.inputSchema ?? schema,
    });
  }
}

export const MessagesValue = annotate<BaseMessage[], Messages>({ reducer: addMessages, default: () => [] });
export const MessagesAnnotation = new AnnotationRoot({ messages: MessagesValue });

/** Anything that describes a state, with the types of that state and its updates. */
export type StateLike<State = unknown, Update = unknown> =
  { State: State; Update: Update } | StandardSchema<Update, State>;

function toField(given: unknown, key: string): Field {
  if (given instanceof Field) return given;
  if (isStandardSchema(given)) return new Field({ initial: initialOf(given), valueSchema: given, updateSchema: given });
  if (typeof given === "function") return toField(given(), key);
  if (given === null || (typeof given === "object" && ["reducer", "value", "default"].some((part) => part in given))) {
    return annotate(given ?? {});
  }
  throw errorOf("INVALID_GRAPH", `The state's field "${key}" must be an Annotation, a ReducedValue or a schema.`);
}

export function fieldsOf(state: unknown): Map<string, Field> {
  // zod keeps an object's fields in `shape`, and valibot in `entries`.
  const { spec, shape, entries, channels } = Object(state) as Record<string, object | undefined>;
  const given =
    state instanceof AnnotationRoot ? spec : isStandardSchema(state) ? (shape ?? entries) : (channels ?? state);
  if (typeof given !== "object" || given === null) {
    throw errorOf("INVALID_GRAPH", "A graph needs a state: an Annotation.Root, a StateSchema or an object schema.");
  }
  return new Map(Object.entries(given).map(([key, field]) => [key, toField(field, key)]));
}
