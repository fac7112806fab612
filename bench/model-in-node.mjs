// The model's rows, in Node.
import { medians } from "./compare.mjs";
import { hostModel } from "./model-host.mjs";
import { workloads } from "./page/workloads.js";

const ROUNDS = 41;

await hostModel();
const libraries = [await import("./peer/agent.js"), await import("threadkeep"), null];
for (const [name, options] of [
  ["a reply of 5,000 chunks", { chunks: 5000 }],
  ["an agent turn with three tool calls", {}],
]) {
  const samplers = [];
  for (const library of libraries) {
    const sample = await workloads.model(library, options);
    samplers.push(async () => (await sample()).value);
  }
  const [peer, ours, floor] = await medians(samplers, ROUNDS);
  console.log(
    `${name}, in Node: peer ${peer.toFixed(1)} ms, ours ${ours.toFixed(1)} ms, floor ${floor.toFixed(1)} ms: ${(peer / ours).toFixed(2)}×`,
  );
}
