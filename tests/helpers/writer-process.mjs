// A process that writes thread "t": `node writer-process.mjs DATABASE URL NAME TURN...`.
// It never closes its saver, so it exits only if an idle saver lets it.
import { once } from "node:events";
import * as lib from "threadkeep";
import { mark, thread } from "../conformance/helper.mjs";
import { drivers } from "./drivers.mjs";
import { pipeline } from "./graphs.mjs";

const [database, url, name, ...turns] = process.argv.slice(2);

/** Says where the process is, and waits for the parent's word. */
async function report(what) {
  process.send(what);
  await once(process, "message");
}

async function work({ log }, { idempotencyKey }) {
  if (log.at(-2) === "slow") await report(idempotencyKey);
  return { log: [`done ${log.at(-2)}`] };
}

const checkpointer = drivers[database].Saver.fromConnString(url, { name });
const graph = pipeline(lib, { begin: mark("begun"), work }, { checkpointer });
await report("ready");
for (const turn of turns) await graph.invoke({ log: [turn] }, thread("t"));
