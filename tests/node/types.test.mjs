import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import * as peer from "@langchain/langgraph";
import * as ours from "threadkeep";

test("right programs compile, and misspelt ones do not", () => {
  const { status, stdout } = spawnSync("node_modules/.bin/tsc", ["-p", "tests/types"], { encoding: "utf8" });
  assert.equal(status, 0, stdout);
});

test("the public types have no `any`", () => {
  const files = readdirSync("dist/types", { recursive: true }).filter((file) => file.endsWith(".d.ts"));
  const code = (file) => readFileSync(`dist/types/${file}`, "utf8").replace(/\/\*.*?\*\/|\/\/[^\n]*/gs, "");
  assert.ok(files.length > 20);
  assert.deepEqual(
    files.filter((file) => /\bany\b/.test(code(file))),
    [],
  );
});

test("the public types need no other package", () => {
  const [waiting, seen] = [
    new Set(["api", "inspector", "server", "testing", "widget"].map((entry) => `dist/types/${entry}/index.d.ts`)),
    [],
  ];
  for (const file of waiting) {
    for (const [, from] of readFileSync(file, "utf8").matchAll(/(?:from |import\()"([^"]+)"/g)) {
      if (from.startsWith(".")) waiting.add(join(dirname(file), from.replace(/js$/, "d.ts")));
      else seen.push(`${file}: ${from}`);
    }
  }
  assert.deepEqual(seen, []);
});

test("the manual places every export of LangGraph.js, and calls none present that is not", () => {
  const [, present, absent] = readFileSync("docs/langgraph.md", "utf8").match(/## Exports(.*)### Absent(.*)/s);
  const misplaced = Object.keys(peer).filter((name) => !(name in ours ? present : absent).includes(`\`${name}\``));
  assert.deepEqual(misplaced, []);
});
