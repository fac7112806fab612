import { chatSizes, runtimeSizes } from "../../bench/size.mjs";
import { expect, test } from "./fixtures.mjs";

const DOWNLOADS = [
  // Half of what LangGraph.js takes.
  ["a saved turn", () => runtimeSizes("."), 179_000],
  // Half would be 246 kB, which is not reached: see docs/performance.md. This keeps it from growing.
  ["the whole chat", chatSizes, 280_000],
];

for (const [name, measure, budget] of DOWNLOADS) {
  test(`the download for ${name} is within its budget`, async () => {
    const [{ value }] = (await measure()).find(({ row }) => row.endsWith("gzip")).samples;
    expect(value, "gzipped bytes").toBeLessThanOrEqual(budget);
    expect(value, "the wasm is counted").toBeGreaterThan(budget / 2);
  });
}
