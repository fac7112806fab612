// The model's server in a process of its own, so that its work is not counted.
import { fork } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { fileURLToPath } from "node:url";
import { answerAsModel } from "./model.mjs";

const file = fileURLToPath(import.meta.url);

/** Sets the global `origin`, as a page has. The server ends with this process. */
export async function hostModel() {
  const host = fork(file);
  globalThis.origin = `http://127.0.0.1:${(await once(host, "message"))[0]}`;
  host.unref();
  host.channel.unref();
}

if (process.argv[1] === file) {
  const server = createServer(answerAsModel).listen(0, "127.0.0.1", () => process.send(server.address().port));
  process.on("disconnect", () => process.exit());
}
