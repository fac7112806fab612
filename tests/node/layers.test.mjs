import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";

test("a module under src/ uses only those that lib.rs lists above it", () => {
  const layers = [...readFileSync("src/lib.rs", "utf8").matchAll(/^(?:pub )?mod (\w+);/gm)].map(([, name]) => name);
  const files = readdirSync("src", { recursive: true }).filter((file) => file.endsWith(".rs") && file !== "lib.rs");
  const upward = files.flatMap((file) => {
    const own = layers.indexOf(file.match(/^\w+/)[0]);
    const used = [...readFileSync(`src/${file}`, "utf8").matchAll(/crate::(\w+)/g)].map(([, name]) => name);
    return used.filter((name) => layers.indexOf(name) > own).map((name) => `${file} uses ${name}`);
  });
  assert.ok(layers.includes("journal") && files.length > layers.length);
  assert.deepEqual(upward, []);
});
