// The model's rows, in Node. The server has a process of its own, so its work is not counted.
import { fork } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { answerAsModel } from "./model.mjs";
import { workloads } from "./page/workloads.js";

const ROUNDS = 41;

if (process.send) {
  const server = createServer(answerAsModel).listen(0, "127.0.0.1", () => process.send(server.address().port));
  process.on("disconnect", () => process.exit());
} else {
  const host = fork(new URL(import.meta.url));
  globalThis.origin = `http://127.0.0.1:${(await once(host, "message"))[0]}`;
  const libraries = { peer: await import("./peer/agent.js"), ours: await import("threadkeep"), floor: null };
  for (const [name, options] of [
    ["a reply of 5,000 chunks", { chunks: 5000 }],
    ["an agent turn with three tool calls", {}],
  ]) {
    const contenders = [];
    for (const library of Object.values(libraries))
      contenders.push({ sample: await workloads.model(library, options), times: [] });
    for (let round = 0; round < ROUNDS; round++)
      for (const { sample, times } of contenders) times.push((await sample()).value);
    const [peer, ours, floor] = contenders.map(({ times }) => times.sort((a, b) => a - b)[ROUNDS >> 1]);
    console.log(
      `${name}, in Node: peer ${peer.toFixed(1)} ms, ours ${ours.toFixed(1)} ms, floor ${floor.toFixed(1)} ms: ${(peer / ours).toFixed(2)}×`,
    );
  }
  host.disconnect();
}
