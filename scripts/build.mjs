// Builds what is out of date: the wasm, then the package in dist/ and the demo in build/.
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { buildPackage } from "./package.mjs";
import { ensurePackages } from "./setup.mjs";
import { root } from "./shell.mjs";
import { buildWasm } from "./wasm/build.mjs";

const at = (...parts) => join(root, ...parts);

function fingerprint(paths) {
  const hash = createHash("sha256");
  const add = (path) => {
    if (!statSync(path).isDirectory()) hash.update(relative(root, path)).update(readFileSync(path));
    else for (const name of readdirSync(path).sort()) add(join(path, name));
  };
  for (const path of paths) add(at(path));
  return hash.digest("hex");
}

async function step(name, inputs, product, make) {
  const [stamp, wanted] = [at("build", `${name}.stamp`), fingerprint(inputs)];
  if (existsSync(at(product)) && existsSync(stamp) && readFileSync(stamp, "utf8") === wanted) return;
  console.error(`Building the ${name}…`);
  rmSync(stamp, { force: true });
  await make();
  writeFileSync(stamp, wanted);
}

mkdirSync(at("build"), { recursive: true });
ensurePackages();
await step("wasm", ["src", "Cargo.toml", "Cargo.lock", "scripts/wasm"], "build/wasm/threadkeep.wasm", buildWasm);
await step(
  "package",
  ["www", "build/wasm.stamp", "package.json", "package-lock.json", "tsconfig.json", "scripts"],
  "dist/index.js",
  buildPackage,
);
