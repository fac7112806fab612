// Runs the browser's benchmark, and then the databases'. `databases` runs only the second.
import { ensureChromium } from "./setup.mjs";
import { run } from "./shell.mjs";

const args = process.argv.slice(2);

await import("./build.mjs");
if (args[0] === "databases") {
  run(process.execPath, ["bench/databases.mjs", ...args.slice(1)]);
} else {
  ensureChromium();
  run(process.execPath, ["bench/run.mjs", "--ours", ".", ...args]);
  // Every other option is the browser's alone.
  if (args.every((arg) => arg === "--quick")) run(process.execPath, ["bench/databases.mjs", ...args]);
}
