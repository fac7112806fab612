// The manual's samples, links and lists, held to the product.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { transformSync } from "esbuild";
import { samplesOf } from "../helpers/manual.mjs";
import { POLICY } from "../helpers/storefront.mjs";

const read = (file) => readFileSync(file, "utf8");
const filesIn = (folder, ending) =>
  readdirSync(folder, { recursive: true })
    .filter((file) => file.endsWith(ending))
    .map((file) => join(folder, file));
const PAGES = ["README.md", "CHANGELOG.md", ...filesIn("docs", ".md")];

/** What the samples take from the reader's own program. */
const AROUND = `
  declare const auth: any, db: any, payments: any, fetchQuote: any, baseUrl: string, apiKey: string;
  declare const shop: import("threadkeep/server").Shop, handler: (request: Request) => Promise<Response>;
  declare const builder: import("threadkeep").StateGraph<any>, graph: import("threadkeep").CompiledStateGraph;
  declare module "express";
  declare module "*.wasm";
`;

test("every sample compiles against the package's types", () => {
  const folder = "build/manual";
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder);
  const samples = PAGES.flatMap((page) =>
    ["js", "ts"].flatMap((language) =>
      samplesOf(page, language).map((code, place) => [`${page.replace(/\W/g, "-")}-${place}.m${language}`, code]),
    ),
  );
  assert.ok(samples.length > 12);
  for (const [name, code] of samples) writeFileSync(join(folder, name), code);
  writeFileSync(join(folder, "around.d.ts"), AROUND);
  for (const [ending, strict] of [
    ["mjs", false],
    ["mts", true],
  ]) {
    const compilerOptions = {
      checkJs: true,
      strict,
      noEmit: true,
      skipLibCheck: true,
      module: "nodenext",
      target: "esnext",
      types: ["node"],
    };
    writeFileSync(
      join(folder, "tsconfig.json"),
      JSON.stringify({ compilerOptions, include: [`*.${ending}`, "*.d.ts"] }),
    );
    const { status, stdout } = spawnSync("node_modules/.bin/tsc", ["-p", folder], { encoding: "utf8" });
    assert.equal(status, 0, stdout);
  }
});

test("the graph in the guide prints what its comments say", () => {
  const [sample] = samplesOf("docs/graphs.md", "ts");
  const input = transformSync(sample, { loader: "ts" }).code;
  const printed = execFileSync(process.execPath, ["--input-type=module"], { input, encoding: "utf8", env: {} });
  const promised = [...sample.matchAll(/console\.log.*\/\/ (.*)/g)].flatMap(([, comment]) => comment.split(", then "));
  assert.deepEqual(printed.trim().split("\n"), promised);
});

test("the policy that the widget is tested under is the manual's", () => {
  assert.deepEqual(samplesOf("docs/widget.md", "text"), [`${POLICY}\n`]);
});

test("every link leads to a file, and to a heading that it has", () => {
  const anchorsOf = (file) =>
    [...read(file).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  for (const page of PAGES) {
    for (const [link, path, anchor] of read(page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)) {
      const file = path ? join(dirname(page), path) : page;
      assert.ok(existsSync(file) && (!anchor || anchorsOf(file).includes(anchor)), `${page}: ${link}`);
    }
  }
});

test("every error code is in the manual", () => {
  const codesIn = (files, pattern) =>
    files.flatMap((file) => [...read(file).matchAll(pattern)].map(([, code]) => code));
  const codes = [
    ...codesIn(["src/error.rs"], /= "([A-Z_]+)"/g),
    ...codesIn(filesIn("www", ".ts"), /(?:errorOf\(|Refused\(\s*\d+,)\s*"(\w+)"/g),
  ];
  assert.ok(codes.length > 60);
  const manual = PAGES.map(read).join();
  assert.deepEqual(
    codes.filter((code) => !manual.includes(`\`${code}\``)),
    [],
  );
});
