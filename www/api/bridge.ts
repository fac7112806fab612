// What the JS side lends to Rust: see `src/web/bridge.rs`.
import { errorOf, ThreadkeepError } from "./errors.js";
import { ParentCommand } from "./graph/commands.js";
import { codec } from "./values/codec.js";

function describe(thrown: unknown): { name: string; message: string } {
  try {
    const { name = "Error", message = thrown } = Object(thrown) as Partial<Error>;
    return { name: String(name), message: String(message) };
  } catch {
    return { name: "Error", message: "A value that has no text was thrown." };
  }
}

export const createBridge = (panicked: (message: string) => void) => ({
  ...codec,
  describe: (thrown: unknown) => ({
    ...describe(thrown),
    isParentCommand: thrown instanceof ParentCommand,
    isAborted: thrown instanceof ThreadkeepError && thrown.code === "ABORTED",
  }),
  error: (code: string, message: string, several?: unknown[]) =>
    several ? Object.assign(new AggregateError(several, message), { code }) : errorOf(code, message),
  panicked,
});
