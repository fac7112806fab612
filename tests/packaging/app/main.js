import "threadkeep/widget";
import { turn } from "./turn.js";

const given = new URLSearchParams(location.search);

function offer(name, run) {
  const [button, output] = [document.createElement("button"), document.createElement("output")];
  button.textContent = output.id = name;
  button.addEventListener("click", async () => output.replaceChildren(await run().catch(String)));
  document.body.append(button, output);
}

offer("page", () => turn(given.get("model"), "page"));
offer("worker", () => {
  const worker = new Worker(new URL("./worker.js", import.meta.url), { type: "module" });
  worker.postMessage(given.get("model"));
  return new Promise((resolve) => worker.addEventListener("message", ({ data }) => resolve(data)));
});
document.body.append(Object.assign(document.createElement("threadkeep-chat"), { endpoint: given.get("support") }));
