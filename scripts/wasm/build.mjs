// Builds the wasm files, and the JS glue for each build of the crate. docs/architecture.md says why there are three.
import { createHash } from "node:crypto";
import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { ensureWasmTools } from "../setup.mjs";
import { output, root, run } from "../shell.mjs";
import { Module } from "./binary.mjs";
import { renumberLocals } from "./locals.mjs";
import { nameInSimilarOrder } from "./order.mjs";
import { prune } from "./prune.mjs";

const quietly = { stdout: 2 };
const at = (file) => join(root, "build", "wasm", file);

/** What wasm-bindgen's own glue calls, and what `src/web/bridge.rs` exports. */
const PLUMBING = /^(memory|connect|crash|__(?!wbg_\w+_free))|closures/;
/** What a call for the "core" part in `www/api/wasm.ts` may use. */
const CORE = /^(__wbg_)?(native(graph|history|watch|saver)|stopper|task)(?!_(export|import|recover|onBackend))/;
/** Pruning then takes out only the messages of panics. */
const EVERY_EXPORT = /./;
const NO_HOISTING_FROM_LOOPS = [
  "-disable-licm-promotion",
  "-disable-machine-licm",
  "-licm-max-num-uses-traversed=0",
  "-disable-lsr",
];
/** Lays out each function's branches anew. */
const RESHAPE = ["--flatten", "--rereloop", "-Os", "-Os"];

function link({ profile, features, flags = [], llvm }) {
  // Panic messages would otherwise carry the builder's home folder.
  const registry = join(process.env.CARGO_HOME ?? join(homedir(), ".cargo"), "registry", "src");
  const env = { CARGO_ENCODED_RUSTFLAGS: `--remap-path-prefix=${registry}=` };
  const what = ["--lib", "--crate-type=cdylib", "--target=wasm32-unknown-unknown", "--locked", `--profile=${profile}`];
  const how = ["--no-default-features", `--features=${features}`, "--", "-Clink-arg=--emit-relocs", ...flags];
  // An older rustc lacks some options, and builds a larger file.
  const help = output("rustc", ["-Cllvm-args=--help-hidden"]);
  const known = llvm.filter((option) => help.includes(option.split("=")[0]));
  run("cargo", ["rustc", ...what, ...how, ...known.map((option) => `-Cllvm-args=${option}`)], { ...quietly, env });
  return resolve(root, process.env.CARGO_TARGET_DIR ?? "target", "wasm32-unknown-unknown", profile, "threadkeep.wasm");
}

function optimise(module, file, passes) {
  const rewrite = (input, options) => {
    writeFileSync(at(file), input.toBuffer());
    run("wasm-opt", [...options, "--strip-debug", at(file), "-o", at(file)], quietly);
    return new Module(readFileSync(at(file)));
  };
  module.dropCustomSections(/^(linking|reloc\.|producers)/);
  // Inlining, and keeping a repeated expression in a local, make the file smaller but its gzip larger.
  const forGzip = ["--one-caller-inline-max-function-size=20", "--skip-pass=local-cse"];
  let optimised = rewrite(module, [...passes, "--dealign", "--low-memory-unused", ...forGzip]);
  // Each of these changes the bytes that the other goes by, so a second round finds more that is alike.
  for (let round = 0; round < 2; round++) {
    nameInSimilarOrder(optimised);
    // Without a level, wasm-opt writes back the locals that it made while reading.
    optimised = rewrite(optimised, ["--reorder-functions-by-name", "--optimize-level=2", "--shrink-level=2"]);
    renumberLocals(optimised);
  }
  writeFileSync(at(file), optimised.toBuffer());
}

/** `files` maps each part that `www/api/wasm.ts` can ask for to its file, and to the exports that it keeps. */
function build(name, { files, passes, ...compilation }) {
  const linkedFile = link(compilation);
  const options = ["--target=web", "--omit-default-module-path", "--no-demangle", `--out-name=${name}`];
  run("wasm-bindgen", [linkedFile, ...options, `--out-dir=${at("")}`], quietly);
  const [linked, bytes] = [new Module(readFileSync(linkedFile)), readFileSync(at(`${name}_bg.wasm`))];

  // The names of imports and closures are long, and end in hashes that do not compress.
  const bound = new Module(bytes);
  const long = [...bound.imports(), ...bound.exports().filter(({ name }) => name.includes("closures"))];
  const short = new Map(long.map(({ name }, place) => [name, `$${place.toString(36)}`]));
  const shorten = (name) => short.get(name) ?? name;
  // Imports come from a module named after the build, so a file of another build cannot be linked.
  const id = createHash("sha256").update(bytes).digest("hex").slice(0, 8);

  for (const { file, keeps } of Object.values(files)) {
    const module = new Module(Buffer.from(bytes));
    if (keeps) prune(module, linked, (name) => PLUMBING.test(name) || keeps.test(name));
    module.setImports(module.imports().map((entry) => ({ ...entry, from: id, name: shorten(entry.name) })));
    module.setExports(module.exports().map((entry) => ({ ...entry, name: shorten(entry.name) })));
    optimise(module, file, passes);
  }

  const glue = readFileSync(at(`${name}.js`), "utf8")
    .replace(/[\w$]+/g, shorten)
    // Only a panic's message describes a JS value, and the usual way takes half a kilobyte.
    .replace("= debugString(arg1)", "= String(arg1)");
  const urls = Object.entries(files).map(([part, { file }]) => `${part}: () => new URL("./${file}", import.meta.url)`);
  const [, { address }] = bound.dataSegments();
  writeFileSync(
    at(`${name}.js`),
    `${glue.replace(`"./${name}_bg.js"`, `"${id}"`)}
    // Wakes Rust's tasks several times faster than the browser's function of this name.
    const resolved = Promise.resolve(), queueMicrotask = (task) => void resolved.then(task);
    export { __wbg_get_imports as imports, __wbg_finalize_init as bind };
    export const urls = { ${urls} }, END_OF_CONSTANTS = ${address};`,
  );
  appendFileSync(
    at(`${name}.d.ts`),
    `export function imports(): WebAssembly.Imports;
    export function bind(instance: WebAssembly.Instance): void;
    export const urls: { core?(): URL; whole(): URL }, END_OF_CONSTANTS: number;`,
  );
}

export function buildWasm() {
  ensureWasmTools();
  build("threadkeep", {
    profile: "release",
    features: "api,allocator",
    // Both make the code smaller, and no slower.
    llvm: ["-max-store-memcpy=2", "-inline-threshold=30"],
    passes: RESHAPE,
    files: { core: { file: "threadkeep-core.wasm", keeps: CORE }, whole: { file: "threadkeep.wasm" } },
  });
  build("chat", {
    profile: "small",
    features: "allocator",
    flags: ["--cfg=widget"],
    // Smaller and slower: a struct moves with one instruction, and a value is loaded again, not kept in a local.
    llvm: ["-max-store-memcpy=1", "-enable-gvn-memdep=false", ...NO_HOISTING_FROM_LOOPS],
    passes: [...RESHAPE, ...RESHAPE],
    files: { whole: { file: "threadkeep-chat.wasm", keeps: EVERY_EXPORT } },
  });
}
