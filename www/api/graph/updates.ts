// From what a node returns, or a caller passes, to checked writes and destinations.
import { errorOf } from "../errors.js";
import {
  type AnyCommand,
  Command,
  type Destination,
  isCommand,
  isOverwrite,
  Overwrite,
  ParentCommand,
  Send,
} from "./commands.js";
import { andThen, isThenable, validate } from "./standard-schema.js";
import type { Field } from "./state.js";

export interface Output {
  entries: [key: string, value: unknown][];
  destinations: Destination[];
}

/** Keys that are not among `fields` are left out, as LangGraph.js leaves them out. */
export function readOutput(
  result: unknown,
  fields: Map<string, Field>,
  source: string,
  output: Output = { entries: [], destinations: [] },
): Output {
  if (!result) return output;
  if (result instanceof Send) {
    output.destinations.push(result);
  } else if (isCommand(result)) {
    if (result.graph === Command.PARENT) throw new ParentCommand(result);
    readOutput(Array.isArray(result.update) ? undefined : result.update, fields, source, output);
    if (Array.isArray(result.update))
      output.entries.push(...(result.update as Output["entries"]).filter(([key]) => fields.has(key)));
    for (const destination of result.goto) output.destinations.push(destination);
  } else if (Array.isArray(result) && result.some(isCommand)) {
    const handovers = result.filter((part): part is AnyCommand => isCommand(part) && part.graph === Command.PARENT);
    if (handovers.length > 0) {
      const update = handovers.flatMap(({ update }) => (Array.isArray(update) ? update : Object.entries(update ?? {})));
      throw new ParentCommand(
        new Command({ update, goto: handovers.flatMap(({ goto }) => goto), graph: Command.PARENT }),
      );
    }
    for (const part of result) readOutput(part, fields, source, output);
  } else if (typeof result === "object" && !Array.isArray(result)) {
    for (const key of Object.keys(result))
      if (fields.has(key)) output.entries.push([key, (result as Record<string, unknown>)[key]]);
  } else {
    const kind = Array.isArray(result) ? "an array with no Command" : `a ${typeof result}`;
    throw errorOf(
      "INVALID_GRAPH_NODE_RETURN_VALUE",
      `${source} gave ${kind}. An update is an object of state fields, or a Command.`,
    );
  }
  return output;
}

/** Checks and converts the values in place. It returns a promise only if a schema does. */
export function validateOutput({ entries }: Output, fields: Map<string, Field>): Promise<unknown> | undefined {
  let pending: Promise<unknown> | undefined;
  for (const entry of entries) {
    const [key, value] = entry;
    const { valueSchema, updateSchema } = (fields.get(key) as Field).parts;
    if (!valueSchema || !updateSchema) continue;
    const check = () =>
      andThen(
        isOverwrite(value)
          ? validate(valueSchema, value.__overwrite__, key, "INVALID_UPDATE")
          : validate(updateSchema, value, key, "INVALID_UPDATE"),
        (converted) => {
          entry[1] = isOverwrite(value) ? new Overwrite(converted) : converted;
        },
      );
    const checked = pending ? pending.then(check) : check();
    if (isThenable(checked)) pending = checked;
  }
  return pending;
}
