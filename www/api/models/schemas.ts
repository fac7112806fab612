// A tool's arguments and a structured reply are described by a JSON Schema or a Standard Schema.
import { errorOf } from "../errors.js";
import { isStandardSchema, type OutputOf, type StandardSchema } from "../graph/standard-schema.js";

export type JsonSchema = Record<string, unknown>;
export type Schema = StandardSchema | JsonSchema;
export type Described<Given extends Schema> = Given extends StandardSchema ? OutputOf<Given> : Record<string, unknown>;

export function toStandardSchema(schema: Schema): StandardSchema {
  if (isStandardSchema(schema)) return schema;
  // Loaded only by those who use a JSON Schema. A failure to load is reported when it is first needed.
  const loading = import("./json-schema.js").then(({ checkerOf }) => checkerOf(schema));
  loading.catch(() => {});
  const validate = async (value: unknown) => (await loading)(value);
  return { "~standard": { validate } };
}

export function toJsonSchema(schema: Schema, what: string): JsonSchema {
  if (!isStandardSchema(schema)) return schema;
  const { jsonSchema } = schema["~standard"] as { jsonSchema?: { input(options: { target: string }): JsonSchema } };
  if (!jsonSchema) {
    const advice = "Use zod 4.2 or later, wrap a valibot schema in toStandardJsonSchema, or give a JSON Schema.";
    throw errorOf("INVALID_ARGUMENT", `The schema of ${what} cannot describe itself to a model. ${advice}`);
  }
  const { $schema: _, ...described } = jsonSchema.input({ target: "draft-07" });
  return described;
}
