import { Validator } from "@cfworker/json-schema";

export function checkerOf(schema: Record<string, unknown>) {
  // The validator marks the schema that it is given.
  const validator = new Validator(structuredClone(schema), { defaultDraft: "2019-09", shortCircuit: false });
  return (value: unknown) => {
    const { valid, errors } = validator.validate(value);
    const issues = errors.map(({ error, instanceLocation }) => ({
      message: error,
      path: instanceLocation.split("/").slice(1),
    }));
    return valid ? { value } : { issues };
  };
}
