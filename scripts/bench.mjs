// Runs every benchmark, or the one that the first argument names. Other options are for the runtime's.
import { ensureChromium } from "./setup.mjs";
import { run } from "./shell.mjs";

const OTHERS = ["model-in-node", "shapes", "widget", "server", "databases"];
const args = process.argv.slice(2);

await import("./build.mjs");
ensureChromium();
if (OTHERS.includes(args[0])) {
  run(process.execPath, [`bench/${args[0]}.mjs`, ...args.slice(1)]);
} else {
  run(process.execPath, ["bench/run.mjs", "--ours", ".", ...args]);
  if (args.every((arg) => arg === "--quick"))
    for (const name of OTHERS) run(process.execPath, [`bench/${name}.mjs`, ...args]);
}
