import { chatSizes, runtimeSizes } from "../../bench/size.mjs";
import { expect, test } from "./fixtures.mjs";

// Each budget is half of what LangGraph.js takes.
const DOWNLOADS = [
  ["a saved turn", () => runtimeSizes("."), 179_000],
  ["the whole chat", chatSizes, 246_000],
];

for (const [name, measure, budget] of DOWNLOADS) {
  test(`the download for ${name} is within its budget`, async () => {
    const [{ value }] = (await measure()).find(({ row }) => row.endsWith("gzip")).samples;
    expect(value, "gzipped bytes").toBeLessThanOrEqual(budget);
    expect(value, "the wasm is counted").toBeGreaterThan(budget / 2);
  });
}
