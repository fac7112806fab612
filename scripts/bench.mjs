// Runs every benchmark, or the one that the first argument names. Other options are for the runtime's.
import { ensureChromium } from "./setup.mjs";
import { run } from "./shell.mjs";

const OTHERS = [
  "model-in-node",
  "agents",
  "shapes",
  "store",
  "rust",
  "widget",
  "inspector",
  "server",
  "sync",
  "databases",
];
const args = process.argv.slice(2);

function runOther(name, options) {
  // The crate's own profile is for a small wasm.
  const env = { CARGO_PROFILE_BENCH_OPT_LEVEL: "3" };
  if (name === "rust") run("cargo", ["bench", "--locked", "--bench", "rust"], { env });
  else run(process.execPath, [`bench/${name}.mjs`, ...options]);
}

await import("./build.mjs");
ensureChromium();
if (OTHERS.includes(args[0])) {
  runOther(args[0], args.slice(1));
} else {
  run(process.execPath, ["bench/run.mjs", "--ours", ".", ...args]);
  if (args.every((arg) => arg === "--quick")) for (const name of OTHERS) runOther(name, args);
}
