import { ensureChromium } from "./setup.mjs";
import { run } from "./shell.mjs";

await import("./build.mjs");
ensureChromium();
run(process.execPath, ["bench/run.mjs", "--ours", ".", ...process.argv.slice(2)]);
