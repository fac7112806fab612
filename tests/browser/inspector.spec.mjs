import { readFileSync } from "node:fs";
import axe from "axe-core";
import { Hono } from "hono";
import { streamOf } from "../helpers/provider.mjs";
import { startSite } from "../helpers/site.mjs";
import { test as base, expect } from "./fixtures.mjs";

const POLICY = [
  "default-src 'self'",
  "script-src 'self' 'wasm-unsafe-eval'",
  "require-trusted-types-for 'script'",
  "trusted-types 'none'",
].join("; ");
const PAGE = `<!doctype html><html lang="en"><title>Inspector</title><meta name="viewport" content="width=device-width">
  <main><threadkeep-inspector></threadkeep-inspector></main>`;

/** Asks for a refund, and then repeats the tool's result. */
function reply({ messages }) {
  const { role, content } = messages.at(-1);
  return role === "tool" ? streamOf(`Result: ${content}`) : streamOf("", [["refund", { order: "ORD-1", amount: 40 }]]);
}

/** Runs in the page. */
async function prepare() {
  const paths = ["/dist/index.js", "/tests/conformance/helper.mjs", "/tests/helpers/graphs.mjs"];
  const [lib, helper, graphs] = await Promise.all(paths.map((path) => import(path)));
  const inspector = document.querySelector("threadkeep-inspector");
  // The properties are set before the element is defined.
  const inspect = async (properties) => {
    Object.assign(inspector, properties);
    await import("/dist/inspector.js");
  };
  const refunder = () =>
    lib.createAgent({
      model: new lib.ChatModel({ baseUrl: "/v1", model: "mock" }),
      tools: [
        lib.tool(({ amount }) => `refunded ${amount}`, {
          name: "refund",
          description: "Refunds.",
          needsApproval: true,
        }),
      ],
      checkpointer: new lib.IndexedDBSaver(),
    });
  const { gate, logged, mark, thread } = helper;
  Object.assign(window, { lib, inspector, inspect, refunder, gate, logged, mark, thread }, graphs);
}

const test = base.extend({
  /** Every test runs under a strict policy, and fails if it is broken or an error escapes. */
  page: async ({ page }, use) => {
    const site = await startSite(
      new Hono()
        .get("/inspect", (context) => context.html(PAGE, 200, { "content-security-policy": POLICY }))
        .post("/v1/chat/completions", async (context) =>
          context.body(reply(await context.req.json()), 200, { "content-type": "text/event-stream" }),
        ),
    );
    const problems = [];
    page.on("pageerror", (error) => problems.push(error.message));
    page.on("console", (message) => /Content Security|Trusted/i.test(message.text()) && problems.push(message.text()));
    await page.goto(`${site.url}/inspect`);
    await page.evaluate(prepare);
    await use(page);
    site.stop();
    expect(problems).toEqual([]);
  },
});

const button = (within, name) => within.getByRole("button", { name, exact: true });
const node = (page, name) => page.getByRole("img", { name, exact: true });
const steps = (page) => page.getByRole("list", { name: "Steps" }).getByRole("listitem");
const titles = (page) => steps(page).locator(".title");
const threads = (page) => page.getByRole("region", { name: "Threads" }).getByRole("listitem");
const stepNamed = (page, title) =>
  steps(page).filter({ has: page.locator(".title").getByText(title, { exact: true }) });
const unfold = (within, text) => within.locator("summary", { hasText: text }).first().click();

async function open(step) {
  await step.locator("summary").first().click();
  return step;
}

test("it can be imported where there is no DOM", async () => {
  expect(Object.keys(await import("threadkeep/inspector"))).toEqual(["ThreadkeepInspector"]);
});

test("a run is followed live, and its failure is found and retried", async ({ page }) => {
  await page.evaluate(async () => {
    window.gates = [gate(), gate()];
    let tries = 0;
    const charge = async () => {
      await gates[tries];
      if (tries++ === 0) throw new RangeError("The card has expired.");
      return { other: "paid" };
    };
    window.graph = pipeline(lib, { price: () => ({ value: { total: 40 } }), charge });
    await inspect({ graph });
  });
  await expect(page.getByText("No threads yet.")).toBeVisible();
  await page.evaluate(() => void graph.invoke({ value: { total: 0 } }, thread()).catch(() => {}));
  await expect(node(page, "charge, running")).toBeVisible();
  await expect(node(page, "price")).toBeVisible();

  await page.evaluate(() => gates[0].open());
  await expect(node(page, "charge, failed")).toBeVisible();
  await expect(threads(page)).toContainText(["failed"]);
  await expect(stepNamed(page, "charge")).toContainText("RangeError: The card has expired.");
  const price = await open(stepNamed(page, "price"));
  await expect(price.getByRole("deletion")).toHaveText("value.total 0");
  await expect(price.getByRole("insertion")).toHaveText("value.total 40");

  await button(page, "Retry").click();
  await expect(node(page, "charge, running")).toBeVisible();
  await page.evaluate(() => gates[1].open());
  await expect(page.getByRole("status")).toHaveText("idle");
  await expect(titles(page)).toHaveText(["End", "charge", "price", "Input"]);
  await expect(stepNamed(page, "charge")).toContainText(/retried.*s with the wait/);
  await expect(price.getByRole("insertion")).toBeVisible();
});

for (const [choice, act, result] of [
  ["approved", (page) => button(page, "Approve").click(), /Result: refunded 40/],
  [
    "edited",
    async (page) => {
      await page.getByLabel("Arguments").fill("{ amount");
      await button(page, "Approve").click();
      await expect(page.getByRole("alert")).toHaveText("The arguments must be a JSON object.");
      await page.getByLabel("Arguments").fill('{ "amount": 15 }');
      await button(page, "Approve").click();
    },
    /Result: .*refunded 15/s,
  ],
  [
    "declined",
    async (page) => {
      await page.getByLabel("Reason for declining").fill("Too late");
      await button(page, "Decline").click();
    },
    /Result: .*Too late/s,
  ],
]) {
  test(`a tool call is ${choice}, and each reply has its tokens and cost`, async ({ page }) => {
    await page.evaluate(async () => {
      window.graph = refunder();
      await graph.invoke({ messages: "Refund me" }, thread());
      await inspect({ graph, prices: { mock: { input: 100, output: 400 } } });
    });
    await expect(node(page, "tools, paused")).toBeVisible();
    await act(page);
    await expect(titles(page)).toHaveText(["End", "model", "tools", "model", "Input"]);
    expect(await page.evaluate(async () => (await graph.getState(thread())).values.messages.at(-1).text)).toMatch(
      result,
    );
    await expect(stepNamed(page, "model")).toContainText(Array(2).fill("10 tokens in, 5 out · $0.003"));
    await expect(page.getByText("20 tokens in, 10 out · $0.006")).toBeVisible();
  });
}

test("a pause in a subgraph is answered, and the subgraph is entered and rerun, by keyboard", async ({ page }) => {
  await page.evaluate(async () => {
    window.drafts = 0;
    const draft = () => ({ other: ++drafts });
    const review = pipeline(lib, { draft, ask: (_, runtime) => ({ value: runtime.interrupt("How many?") }) }, {});
    window.graph = pipeline(lib, { review });
    await graph.invoke({}, thread());
    await inspect({ graph });
  });
  await expect(page.getByRole("group", { name: "Pause at review" })).toContainText("How many?");
  await stepNamed(page, "review").locator("summary").press("Enter");
  await button(page, "Open subgraph review").press("Enter");
  await expect(steps(page)).toContainText([/ask\s*paused/, "draft", "Input"]);
  await expect(page.getByRole("heading", { name: "t1" })).toBeFocused();

  await page.getByLabel("Answer").fill("[3]");
  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  await expect(titles(page)).toHaveText(["End", "ask", "draft", "Input"]);
  await expect(page.getByRole("status")).toHaveText("idle");
  expect(await page.evaluate(async () => (await graph.getState(thread())).values.value)).toEqual([3]);

  await button(await open(stepNamed(page, "ask")), "Rerun from here").press("Enter");
  await expect(node(page, "review, paused")).toBeVisible();
  expect(await page.evaluate(() => drafts)).toBe(1);
});

test("answering one pause keeps what was typed for another", async ({ page }) => {
  await page.evaluate(async () => {
    const ask = (name) => (_, runtime) => ({ log: [runtime.interrupt(name)] });
    window.graph = new lib.StateGraph(logged(lib))
      .addNode("left", ask("left"))
      .addNode("right", ask("right"))
      .addEdge(lib.START, "left")
      .addEdge(lib.START, "right")
      .compile({ checkpointer: new lib.IndexedDBSaver() });
    await graph.invoke({}, thread());
    await inspect({ graph });
  });
  const [left, right] = ["left", "right"].map((name) => page.getByRole("group", { name: `Pause at ${name}` }));
  await right.getByLabel("Answer").fill("second");
  await left.getByLabel("Answer").fill("first");
  await button(left, "Resume").click();
  await expect(left).toBeHidden();
  await button(right, "Resume").click();
  await expect(page.getByRole("status")).toHaveText("idle");
  expect(await page.evaluate(async () => (await graph.getState(thread())).values.log)).toEqual(["first", "second"]);
});

test("a rerun forks the thread, an update shows as an edit, and the export holds both", async ({ page }) => {
  await page.evaluate(async () => {
    let rolls = 0;
    window.graph = pipeline(lib, { first: mark("first"), roll: () => ({ value: ++rolls }) });
    await graph.invoke({}, thread());
    await inspect({ graph });
  });
  await button(await open(stepNamed(page, "roll")), "Rerun from here").click();
  await expect(titles(page)).toHaveText(["End", "roll", "End", "roll", "first", "Input"]);
  await expect(steps(page).nth(1)).toContainText("fork of 1");
  await expect((await open(steps(page).nth(1))).getByRole("insertion")).toHaveText("value 2");
  await expect(page.locator(".aside .ordinal")).toHaveText(["2"]);

  await page.evaluate(() => graph.updateState(thread(), { value: 6 }));
  await expect(steps(page).first()).toContainText("edited");
  await expect((await open(steps(page).first())).getByRole("insertion")).toHaveText("value 6");

  const [download] = await Promise.all([page.waitForEvent("download"), button(page, "Export").click()]);
  expect(download.suggestedFilename()).toBe("t1.jsonl");
  expect(readFileSync(await download.path(), "utf8")).toBe(
    await page.evaluate(() => graph.checkpointer.exportThread("t1")),
  );
});

test("a breakpoint is continued, and a failure that no node threw is shown", async ({ page }) => {
  await page.evaluate(async () => {
    const graph = new lib.StateGraph(logged(lib))
      .addNode("spin", mark("spin"))
      .addEdge(lib.START, "spin")
      .addEdge("spin", "spin")
      .compile({ checkpointer: new lib.MemorySaver() })
      .withConfig({ recursionLimit: 2 });
    await graph.invoke({}, { ...thread(), interruptBefore: ["spin"] });
    await inspect({ graph });
  });
  await expect(page.getByText("Paused before spin")).toBeVisible();
  await button(page, "Continue").click();
  await expect(page.getByText("The run failed")).toBeVisible();
  await expect(page.getByRole("alert")).toContainText("GRAPH_RECURSION_LIMIT");
});

test("a graph's own replies are counted, and a run that saved only its end shows all that it changed", async ({
  page,
}) => {
  await page.evaluate(async () => {
    const model = new lib.ChatModel({ baseUrl: "/v1", model: "mock" });
    const graph = chat(lib, new lib.MemorySaver(), async (_, runtime) => ({
      messages: await model.invoke("Hi", runtime),
    }));
    for (const durability of ["sync", "exit"]) await graph.invoke({ messages: "Hi" }, { ...thread(), durability });
    await inspect({ graph });
  });
  await expect(titles(page)).toHaveText(["End", "End", "reply", "Input"]);
  await expect(steps(page).first()).toContainText(/messages \+2\s*10 tokens in, 5 out/);
  await expect(stepNamed(page, "reply")).toContainText(/messages \+1\s*10 tokens in, 5 out/);
  await expect(page.getByText("20 tokens in, 10 out", { exact: true })).toBeVisible();
});

test("stored text is shown as text, and each kind of value as what it is", async ({ page }) => {
  const markup = "<img src=x onerror=alert(1)>";
  await page.evaluate(async (markup) => {
    const same = () => ({ map: new Map([[1, { a: 1 }]]), bytes: new Uint8Array([1]), when: new Date(0), nan: NaN });
    const value = { ...same(), set: new Set([1, 2]), big: 2n, list: [1, 3], [markup]: markup };
    const graph = pipeline(lib, { [markup]: () => ({ value }) });
    await graph.invoke({ value: { ...same(), set: new Set([1]), big: 1n, list: [1, 2, 3] } }, thread(markup));
    await inspect({ graph });
  }, markup);
  const step = await open(stepNamed(page, markup));
  await expect(step.getByRole("deletion")).toHaveText(["value.set Set of 1 item", "value.big 1n", "value.list[1] 2"]);
  await expect(step.getByRole("insertion")).toHaveText([
    "value.set Set of 2 items",
    "value.big 2n",
    `value.${markup} "${markup}"`,
  ]);
  await expect(node(page, markup)).toBeVisible();
  await expect(page.locator("img")).toHaveCount(0);
});

test("10,000 threads are paged, and any of them opens by its id", async ({ page }) => {
  await page.evaluate(async () => {
    const graph = pipeline(lib, { keep: () => ({}) });
    for (let value = 0; value < 10_000; value++) await graph.invoke({ value }, thread(`t${value}`));
    window.listed = (await graph.checkpointer.listThreads()).map(({ threadId }) => threadId);
    await inspect({ graph });
  });
  const listed = await page.evaluate(() => listed);
  await expect(threads(page).locator(".id")).toHaveText(listed.slice(0, 25));
  await button(page, "Older threads").click();
  await expect(threads(page).locator(".id")).toHaveText(listed.slice(25));
  await threads(page).getByRole("button").first().click();
  expect(await page.evaluate(() => inspector.threadId)).toBe(listed[25]);

  await page.getByRole("searchbox").fill("t7");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("heading", { name: "t7" })).toBeVisible();
  await expect((await open(stepNamed(page, "Input"))).getByRole("insertion")).toHaveText("value 7");
  await page.evaluate(() => inspector.graph.checkpointer.deleteThread("t7"));
  await expect(page.getByText("Nothing has been saved here.")).toBeVisible();
});

const drawnSize = (page) =>
  page.evaluate(() => [inspector.shadowRoot.querySelectorAll("*").length, inspector.shadowRoot.textContent.length]);

test("a thread of 2,000 messages is paged without a gap, and any message can be reached", async ({ page }) => {
  await page.evaluate(async () => {
    const graph = chat(lib, new lib.MemorySaver());
    for (let turn = 0; turn < 1000; turn++) await graph.invoke({ messages: `turn ${turn}` }, thread());
    await inspect({ graph });
  });
  const numbers = (newest) => Array.from({ length: 20 }, (_, at) => String(newest - at));
  for (const newest of [2998, 2978, 2958]) {
    if (newest < 2998) await button(page, "Older steps").click();
    await expect(steps(page).locator(".ordinal")).toHaveText(numbers(newest));
  }
  // Its outcome is on the page before.
  await expect(steps(page).first()).toContainText(/heard turn 986.*messages \+1/);
  await expect(page.locator(".aside")).toHaveCount(0);

  await button(page, "Newest steps").click();
  await expect(steps(page).locator(".ordinal")).toHaveText(numbers(2998));
  const end = await open(steps(page).first());
  for (const text of ["State", "2,000 items", "1,000 to 1,049"]) await unfold(end, text);
  await expect(end.getByText("human: turn 500")).toBeVisible();
  expect((await drawnSize(page))[0]).toBeLessThan(1000);
});

test("a value of 10 MB is drawn only where it is opened", async ({ page }) => {
  await page.evaluate(async () => {
    const graph = pipeline(lib, { load: () => ({ value: `${"x".repeat(10_000_000)}the end` }) });
    await graph.invoke({}, thread());
    await inspect({ graph });
  });
  const change = (await open(stepNamed(page, "load"))).getByRole("insertion");
  for (const text of ["value", "10,000,000 to 10,000,006"]) await unfold(change, text);
  await expect(change.getByText("the end")).toBeVisible();
  expect((await drawnSize(page))[1]).toBeLessThan(10_000);
});

test("a pruned thread, a graph with no saver and a new graph are each shown", async ({ page }) => {
  await page.evaluate(async () => {
    const graph = pipeline(lib, { a: mark("a"), b: mark("b") });
    await graph.invoke({}, thread());
    await graph.checkpointer.pruneThread("t1", { keep: 2 });
    await inspect({ graph });
  });
  await expect(titles(page)).toHaveText(["End", "b"]);
  await page.evaluate(() => inspect({ graph: pipeline(lib, { constructor: mark("c") }, {}) }));
  await expect(page.getByText("Compile this graph with a checkpointer")).toBeVisible();
  const width = async () => (await node(page, "constructor").boundingBox()).width;
  const fitted = await width();
  await button(page, "Zoom in").click();
  expect(await width()).toBeGreaterThan(fitted);
});

for (const way of ["for", "chat"]) {
  test(`it follows a chat that is given as \`${way}\` and defined later`, async ({ page }) => {
    await page.evaluate(async (way) => {
      const element = Object.assign(document.createElement("stand-in-chat"), { id: "help" });
      if (way === "for") inspector.setAttribute("for", "help");
      await inspect(way === "chat" ? { chat: element } : {});
      window.addChat = () => {
        document.body.append(element);
        customElements.define(
          "stand-in-chat",
          class extends HTMLElement {
            inspect = async () => window.conversation;
          },
        );
      };
      window.changeVisitor = async (name) => {
        const whole = pipeline(lib, { ask: (_, runtime) => ({ value: runtime.interrupt(`Is it ${name}?`) }) });
        for (const id of [name, `${name}, later`]) await whole.invoke({}, thread(id));
        const methods = ["getGraphAsync", "getState", "getStateHistory", "invoke"];
        const graph = Object.fromEntries(methods.map((method) => [method, whole[method].bind(whole)]));
        window.conversation = { graph: { ...graph, checkpointer: whole.checkpointer }, threadId: name };
        element.dispatchEvent(new Event("threadkeep-conversation"));
      };
      await changeVisitor("Ada");
    }, way);
    await expect(page.getByText("Waiting for the chat")).toBeVisible();
    await page.evaluate(() => addChat());
    await expect(page.getByRole("heading", { name: "Ada", exact: true })).toBeVisible();

    await page.evaluate(() => changeVisitor("Bo"));
    await expect(page.getByText("Is it Bo?")).toBeVisible();
    await expect(page.getByText("Ada")).toHaveCount(0);
    await button(page, "Resume").click();
    await expect(titles(page)).toHaveText(["End", "ask", "Input"]);
  });
}

test("it stops watching when it is removed, and catches up when it is put back", async ({ page }) => {
  await page.evaluate(async () => {
    window.graph = chat(lib, new lib.MemorySaver());
    const watchThread = graph.checkpointer.watchThread.bind(graph.checkpointer);
    window.watches = 0;
    graph.checkpointer.watchThread = (...parts) => {
      const stop = watchThread(...parts);
      watches++;
      return () => stop(watches--);
    };
    await inspect({ graph, threadId: "t1" });
  });
  await expect(page.getByText("Nothing has been saved here.")).toBeVisible();
  expect(await page.evaluate(() => [watches, inspector.remove() ?? watches])).toEqual([1, 0]);
  await page.evaluate(async () => {
    await graph.invoke({ messages: "hello" }, thread());
    document.body.append(inspector);
  });
  await expect(stepNamed(page, "reply")).toContainText("heard hello");
});

for (const [colorScheme, width] of [
  ["light", 1200],
  ["dark", 800],
  ["light", 360],
]) {
  test(`axe finds nothing, ${colorScheme} at ${width} px`, async ({ page }) => {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 800 });
    await page.evaluate(async () => {
      const graph = refunder();
      for (let n = 0; n < 26; n++) await graph.invoke({ messages: "Refund me" }, thread(`t${n}`));
      await inspect({ graph });
    });
    await page.evaluate(axe.source);
    const violations = () =>
      page.evaluate(async () => {
        const { violations } = await axe.run(inspector);
        return violations.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`));
      });
    await unfold(await open(stepNamed(page, "model")), "messages[1]");
    expect(await violations()).toEqual([]);

    await page.evaluate(async () => {
      const graph = pipeline(lib, { set: () => ({ value: 2 }), fail: () => Promise.reject(new Error("No.")) });
      await graph.invoke({ value: 1 }, thread()).catch(() => {});
      await inspect({ graph });
    });
    await button(await open(stepNamed(page, "set")), "Rerun from here").click();
    await expect(titles(page)).toHaveText(["fail", "set", "fail", "set", "Input"]);
    await expect(page.getByRole("status")).toHaveText("failed");
    expect(await violations()).toEqual([]);
  });
}
