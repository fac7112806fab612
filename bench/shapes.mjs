// Times other shapes of work, at two sizes, beside LangGraph.js. Arguments pick shapes by a word of their name.
import * as peer from "@langchain/langgraph";
import * as ours from "threadkeep";
import { bundle, launch, serve } from "./browser.mjs";
import { SHAPES, sample } from "./page/shapes.js";

const words = process.argv.slice(2).filter((word) => !word.startsWith("--"));
const ROUNDS = process.argv.includes("--quick") ? 1 : 3;
const PHONE_SLOWDOWN = 4;

const browser = await launch();
const sites = {
  peer: await serve({
    code: await bundle('export * from "./peer/entry.js"; export { RemoveMessage } from "@langchain/core/messages";'),
  }),
  ours: await serve({ dir: "." }),
};

async function inPage(slowdown) {
  const samplers = {};
  for (const [contender, site] of Object.entries(sites)) {
    const page = await browser.open(site);
    await (await page.context().newCDPSession(page)).send("Emulation.setCPUThrottlingRate", { rate: slowdown });
    const run = async ([url, name, size]) => {
      const [lib, { sample }] = await Promise.all([import(url), import("/page/shapes.js")]);
      return sample(lib, new lib.IndexedDBSaver({ name: crypto.randomUUID() }), name, size);
    };
    samplers[contender] = (name, size) =>
      page.evaluate(run, [contender === "ours" ? "/lib/dist/index.js" : "/lib.js", name, size]);
  }
  return samplers;
}

async function inNode() {
  const { RemoveMessage } = await import("@langchain/core/messages");
  const on = (lib) => (name, size) => sample(lib, new lib.MemorySaver(), name, size);
  return { peer: on({ ...peer, RemoveMessage }), ours: on(ours) };
}

const PLACES = [
  ["Node, in memory", inNode, 2],
  ["Chromium, in IndexedDB", () => inPage(1), 2],
  [`Chromium, in IndexedDB, ${PHONE_SLOWDOWN} times slower`, () => inPage(PHONE_SLOWDOWN), 1],
];

try {
  for (const [place, start, sizeCount] of PLACES) {
    console.log(place);
    const samplers = await start();
    for (const [name, { sizes, isOursAlone }] of Object.entries(SHAPES)) {
      if (words.length > 0 && !words.some((word) => name.includes(word))) continue;
      const cells = [];
      for (const size of sizes.slice(0, sizeCount)) {
        const samples = { ours: [], ...(!isOursAlone && { peer: [] }) };
        // The first round of the smaller size only warms up.
        for (let round = size === sizes[0] ? -1 : 0; round < ROUNDS; round++)
          for (const [contender, times] of Object.entries(samples))
            times[Math.max(round, 0)] = await samplers[contender](name, size);
        const [mine, theirs] = Object.values(samples).map((times) => times.sort((a, b) => a - b)[ROUNDS >> 1]);
        cells.push(
          `${size}: ${mine.toFixed(1)} ms${theirs ? `, peer ${theirs.toFixed(1)} (${(theirs / mine).toFixed(1)}×)` : ""}`,
        );
      }
      console.log(`  ${name.padEnd(50)}${cells.map((cell) => cell.padEnd(44)).join("")}`);
    }
  }
} finally {
  await browser.close();
  for (const site of Object.values(sites)) site.close();
}
