import { spawn } from "node:child_process";
import { fileURLToPath } from "node:url";

const SHOP = fileURLToPath(new URL("../../build/shop.js", import.meta.url));

/** Starts the demo shop on a free port. */
export async function startDemo(env = {}) {
  const child = spawn(process.execPath, [SHOP], { env: { PORT: "0", ...env }, stdio: ["ignore", "pipe", "ignore"] });
  const url = await new Promise((resolve, reject) => {
    child.stdout.on("data", (text) => resolve(String(text).match(/http:\S+/)[0]));
    child.on("exit", (code) => reject(new Error(`The demo exited with ${code}.`)));
  });
  return {
    url,
    modelCalls: async () => (await (await fetch(`${url}/demo/stats`)).json()).modelCalls,
    ledger: async () => (await fetch(`${url}/demo/ledger`)).json(),
    stop: () => child.kill(),
  };
}
