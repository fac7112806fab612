// The inspector in Chromium, on IndexedDB: from adding the element to the frame that has its steps and threads.
import { launch, serve } from "./browser.mjs";
import { compare } from "./compare.mjs";

/** Runs in the page. A turn makes three checkpoints. */
async function seed([threads, checkpoints]) {
  const [lib, { text }] = await Promise.all(
    ["/lib/dist/index.js", "/page/nodes.js", "/lib/dist/inspector.js"].map((url) => import(url)),
  );
  const reply = ({ messages }) => ({ messages: [["ai", text(messages.length)]] });
  const builder = new lib.StateGraph(lib.MessagesAnnotation).addNode("reply", reply).addEdge(lib.START, "reply");
  const name = crypto.randomUUID();
  // A new saver has nothing in its cache.
  window.newGraph = () => builder.compile({ checkpointer: new lib.IndexedDBSaver({ name }) });
  const graph = newGraph();
  const turn = (thread_id, durability) =>
    graph.invoke({ messages: [["user", text(0)]] }, { configurable: { thread_id }, durability });
  await Promise.all(Array.from({ length: threads - 1 }, (_, place) => turn(`t${place}`, "exit")));
  for (let made = 0; made < checkpoints; made += 3) await turn("newest", "async");
}

/** Runs in the page. With `button`, times a click on it in an inspector that is already open. */
async function sample(button) {
  const inspector = Object.assign(document.createElement("threadkeep-inspector"), { graph: newGraph() });
  const all = (selector) => [...(inspector.shadowRoot?.querySelectorAll(selector) ?? [])];
  const firsts = () => [".ordinal", ".id"].map((selector) => all(selector)[0]?.textContent);
  async function until(act, isDone) {
    const started = performance.now();
    act();
    while (!isDone()) await new Promise(requestAnimationFrame);
    await new Promise((resolve) => setTimeout(resolve));
    return performance.now() - started;
  }
  const opening = await until(
    () => document.body.replaceChildren(inspector),
    () => firsts().every(Boolean),
  );
  if (!button) return opening;
  const [before, found] = [firsts().join(), all("button").find(({ ariaLabel }) => ariaLabel === button)];
  return until(
    () => found.click(),
    () => firsts().every(Boolean) && firsts().join() !== before,
  );
}

const [browser, site] = [await launch(), await serve({ dir: "." })];
const pages = new Map();
const row = (name, sizes, sceneOf, button) =>
  compare(name, sizes, ["ours"], async (_, size) => {
    const scene = sceneOf(size);
    if (!pages.has(`${scene}`)) {
      pages.set(`${scene}`, await browser.open(site));
      await pages.get(`${scene}`).evaluate(seed, scene);
    }
    const page = pages.get(`${scene}`);
    await page.bringToFront();
    return () => page.evaluate(sample, button);
  });

try {
  await row("opening a thread of checkpoints", [100, 1000, 3000], (size) => [1, size]);
  await row("its next page of steps", [100, 1000, 3000], (size) => [1, size], "Older steps");
  await row("opening a list of threads", [1000, 10_000], (size) => [size, 3]);
  await row("its next page of threads", [1000, 10_000], (size) => [size, 3], "Older threads");
} finally {
  await browser.close();
  site.close();
}
