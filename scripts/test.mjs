// Runs every check, the quickest first. `firefox` runs the storage tests in that browser instead,
// and `packaging` the slow tests of the packed package.
import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ensureChromium, ensureFirefox, ensurePostgres, ensureRedis, ensureTestTools } from "./setup.mjs";
import { root, run } from "./shell.mjs";

function testWasm(browser) {
  const capabilities = join(root, "build", "webdriver.json");
  // Chromium's sandbox cannot start as root.
  const args = ["--disable-background-networking", ...(process.getuid?.() === 0 ? ["--no-sandbox"] : [])];
  writeFileSync(capabilities, JSON.stringify({ "goog:chromeOptions": { binary: process.env.CHROMIUM, args } }));
  const env = { WASM_BINDGEN_TEST_WEBDRIVER_JSON: capabilities, WASM_BINDGEN_TEST_TIMEOUT: "180" };
  run(
    "wasm-pack",
    ["test", "--headless", `--${browser}`, "--mode", "no-install", "--", "--locked", "--test", "browser"],
    { env },
  );
}

await import("./build.mjs");
ensureTestTools();

if (process.argv[2] === "firefox") {
  ensureFirefox();
  testWasm("firefox");
  run(process.execPath, ["--test", "--test-reporter=spec", "tests/firefox/storage.test.mjs"]);
} else if (process.argv[2] === "packaging") {
  ensureChromium();
  ensureRedis();
  run("playwright", ["test", "--config", "tests/packaging", ...process.argv.slice(3)]);
} else {
  ensureChromium({ withDriver: true });
  // Here, because test files run side by side and apt does not.
  ensurePostgres();
  ensureRedis();
  run("cargo", ["fmt", "--check"]);
  run("biome", ["ci", "--error-on-warnings"]);
  run("tsc", ["--noEmit", "--emitDeclarationOnly", "false"]);
  const wasm = ["--target", "wasm32-unknown-unknown"];
  for (const target of [[], [...wasm, "--all-features"], [...wasm, "--no-default-features"]])
    run("cargo", ["clippy", "--locked", "--all-targets", ...target, "--", "-D", "warnings"]);
  run("cargo", ["test", "--locked"]);
  // A branch that is wrongly marked `not_in_widget!()` panics here.
  const conversations = [
    "--locked",
    "--target-dir=target/widget",
    "--test=native",
    "--",
    "conversation::",
    "devices::",
  ];
  run("cargo", ["test", ...conversations], { env: { RUSTFLAGS: "--cfg widget" } });
  const files = readdirSync(join(root, "tests/node")).map((file) => join("tests/node", file));
  run(process.execPath, ["--test", "--test-reporter=spec", "--test-timeout=600000", ...files]);
  testWasm("chrome");
  run("playwright", ["test"]);
}
