// Gathers the licences of the third-party code in the package's JS and wasm.
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { root } from "./shell.mjs";

const WASM = "wasm32-unknown-unknown";
const HEADING = `threadkeep's JavaScript and WebAssembly files include the software below. The WebAssembly also
includes parts of Rust's standard library, copyright The Rust Project Developers, under MIT OR Apache-2.0.`;

const cargo = (...args) =>
  execFileSync("cargo", [...args, "--locked", "--all-features"], { cwd: root, encoding: "utf8", maxBuffer: 2 ** 26 });

function npmPackages(files) {
  const names = new Set(files.flatMap((file) => file.match(/(?<=node_modules\/)(?:@[^/]+\/)?[^/]+/) ?? []));
  const found = [];
  for (const name of names) {
    const folder = join(root, "node_modules", name);
    const { version, license, author, dependencies = {} } = JSON.parse(readFileSync(join(folder, "package.json")));
    found.push({ name, version, license, authors: [author?.name ?? author ?? []].flat(), folder });
    // A package's own build may have its dependencies inside it, as dagre's has graphlib.
    for (const dependency of Object.keys(dependencies)) names.add(dependency);
  }
  return found;
}

function crates() {
  const linked = cargo("tree", "--target", WASM, "--edges=normal,no-proc-macro", "--prefix=none");
  const lines = new Set(linked.match(/^\S+ \S+/gm));
  return JSON.parse(cargo("metadata", "--format-version=1", "--filter-platform", WASM))
    .packages.filter(({ name, version, source }) => source && lines.has(`${name} v${version}`))
    .map((crate) => ({ ...crate, folder: dirname(crate.manifest_path) }));
}

function textsOf({ name, license, authors, folder }) {
  const texts = readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isFile() && /^(licen[cs]e|copying|notice)/i.test(entry.name))
    .map((entry) => readFileSync(join(folder, entry.name), "utf8").replaceAll("\r", "").trim());
  if (texts.length > 0) return texts;
  if (!license) throw new Error(`${name} states no licence.`);
  return [`By ${authors.join(", ") || `the authors of ${name}`}, under ${license}. It comes with no licence file.`];
}

/** `files` are the sources that went into the JS bundles. A text that several packages share is given once. */
export function noticesFor(files) {
  const users = new Map();
  for (const each of [...npmPackages(files.toSorted()), ...crates()]) {
    for (const text of textsOf(each))
      users.set(text, [...(users.get(text) ?? []), `${each.name} ${each.version} (${each.license})`]);
  }
  const sections = [...users].map(([text, names]) => `${names.join("\n")}\n\n${text}`);
  return `${[HEADING, ...sections].join(`\n\n${"=".repeat(80)}\n`)}\n`;
}
