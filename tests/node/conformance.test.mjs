import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import * as lib from "threadkeep";
import { loadCases, memoryEnv, observe, topicsOf } from "../conformance/core.mjs";

const expected = JSON.parse(readFileSync(new URL("../conformance/expected.json", import.meta.url)));
const cases = await loadCases(topicsOf(expected), (topic) => import(`../conformance/cases/${topic}.mjs`));

for (const [id, observation] of Object.entries(expected.cases)) {
  test(id, async () => assert.deepEqual(await observe(cases.get(id), lib, memoryEnv(lib)), observation));
}
