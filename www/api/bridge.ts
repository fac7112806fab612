// What the JS side lends to Rust: see `src/web/bridge.rs`.
import { errorOf, ThreadkeepError } from "./errors.js";
import { ParentCommand } from "./graph/commands.js";
import { diff } from "./values/diff.js";
import { type Operation, patched } from "./values/patch.js";
import { asRefusal, type Stored, thaw } from "./values/stored.js";

function describe(thrown: unknown): { name: string; message: string } {
  try {
    const { name = "Error", message = thrown } = Object(thrown) as Partial<Error>;
    return { name: String(name), message: String(message) };
  } catch {
    return { name: "Error", message: "A value that has no text was thrown." };
  }
}

export const createBridge = (panicked: (message: string) => void) => ({
  capture(value: unknown, before: Stored | undefined) {
    try {
      const operations = diff(before, value);
      if (operations.length === 0) return undefined;
      return { patch: JSON.stringify(operations), frozen: patched(before, [operations]) };
    } catch (thrown) {
      throw asRefusal(thrown);
    }
  },
  replay: (before: Stored | undefined, patches: string) => patched(before, JSON.parse(`[${patches}]`) as Operation[][]),
  thaw,
  encode: (frozen: Stored) => JSON.stringify(frozen),
  describe: (thrown: unknown) => ({
    ...describe(thrown),
    isParentCommand: thrown instanceof ParentCommand,
    isAborted: thrown instanceof ThreadkeepError && thrown.code === "ABORTED",
  }),
  error: (code: string, message: string, several?: unknown[]) =>
    several ? Object.assign(new AggregateError(several, message), { code }) : errorOf(code, message),
  panicked,
});
