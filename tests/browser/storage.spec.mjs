import { checks } from "../helpers/in-page.mjs";
import { startProvider, streamOf } from "../helpers/provider.mjs";
import { expect, test } from "./fixtures.mjs";

const THREAD = { configurable: { thread_id: "t1" } };

for (const name of Object.keys(checks)) {
  test(name, async ({ openTab }) => {
    const [seen, wanted] = await (await openTab()).evaluate(
      async (name) => (await import("/tests/helpers/in-page.mjs")).checks[name](lib),
      name,
    );
    expect(seen).toEqual(wanted);
  });
}

/** Gives the page `say(text)`. The reply to "hang" waits for `release()`. */
const addChat = (page) =>
  page
    .evaluate((config) => {
      const [hanging, released] = [helper.gate(), helper.gate()];
      const graph = chat(lib, new lib.IndexedDBSaver({ name: "tabs" }), async ({ messages }, { idempotencyKey }) => {
        if (messages.at(-1).content === "hang") await Promise.all([hanging.open(idempotencyKey), released]);
        return { messages: [["ai", `heard ${messages.at(-1).content.slice(0, 20)}`]] };
      });
      const contents = ({ messages = [] }) => messages.map(({ content }) => content);
      const say = (text) => graph.invoke(text && { messages: text }, config).then(contents, (error) => error.code);
      Object.assign(window, {
        say,
        hanging,
        release: released.open,
        stored: async () => contents((await graph.getState(config)).values),
      });
      return true;
    }, THREAD)
    .then(() => page);

const withoutLocks = () => delete Navigator.prototype.locks;

for (const [setting, prepare] of [["with Web Locks"], ["without Web Locks", withoutLocks]]) {
  test(`4 tabs each send 50 turns to one thread, ${setting}`, async ({ openTab }) => {
    const tabs = await Promise.all([0, 1, 2, 3].map(async () => addChat(await openTab(prepare))));
    const turnsOf = (tab) => Array.from({ length: 50 }, (_, turn) => `${tab}.${turn}`);
    await Promise.all(
      tabs.map((page, tab) =>
        page.evaluate(async (turns) => {
          for (const turn of turns) await say(turn);
        }, turnsOf(tab)),
      ),
    );
    const stored = await (await addChat(await openTab())).evaluate(() => window.stored());
    const questions = stored.filter((_, place) => place % 2 === 0);
    expect(stored).toEqual(questions.flatMap((question) => [question, `heard ${question}`]));
    for (const tab of tabs.keys())
      expect(questions.filter((question) => question.startsWith(`${tab}.`))).toEqual(turnsOf(tab));
  });

  test(`a frozen tab is taken over, and cannot write when it thaws, ${setting}`, async ({ openTab, context }) => {
    const [frozen, other] = [await addChat(await openTab(prepare)), await addChat(await openTab(prepare))];
    await frozen.evaluate(() => {
      window.outcome = say("hang");
      return hanging;
    });
    const session = await context.newCDPSession(frozen);
    await session.send("Debugger.enable");
    const paused = new Promise((resolve) => session.once("Debugger.paused", resolve));
    void session.send("Runtime.evaluate", { expression: "debugger" });
    await paused;
    expect(await other.evaluate(() => say("second"))).toEqual(["hang", "second", "heard second"]);
    await session.send("Debugger.resume");
    expect(await frozen.evaluate(() => release() ?? outcome)).toBe("THREAD_LOST");
    expect(await frozen.evaluate(() => stored())).toEqual(["hang", "second", "heard second"]);
  });
}

test("another tab hears of a step while the run is still going", async ({ openTab }) => {
  const [running, watching] = [await addChat(await openTab()), await addChat(await openTab())];
  await watching.evaluate(async () => {
    const saver = new lib.IndexedDBSaver({ name: "tabs" });
    saver.watchThread("t1", async () => Object.assign(window, { heard: await stored() }));
    await saver.listThreads();
  });
  await running.evaluate(() => say("hang") && hanging);
  await expect.poll(() => watching.evaluate(() => window.heard)).toEqual(["hang"]);
});

test("a node whose page dies runs again with the same key", async ({ openTab }) => {
  const start = (page, text) => page.evaluate((text) => say(text) && hanging, text);
  const first = await addChat(await openTab());
  const key = await start(first, "hang");
  await first.close();
  expect(await start(await addChat(await openTab()), null)).toBe(key);
});

test("no acknowledged turn is missing after the browser is killed 20 times", async ({ profile, site }) => {
  test.setTimeout(300_000);
  const acknowledged = [];
  for (let life = 0; life <= 20; life++) {
    const page = await addChat(await profile.open(site.url));
    const stored = await page.evaluate(() => window.stored());
    expect(acknowledged.filter((turn) => !stored.includes(`heard ${turn}`))).toEqual([]);
    expect(new Set(stored).size).toBe(stored.length);
    if (life === 20) break;
    const enough = acknowledged.length + 1 + (life % 5);
    await new Promise((resolve) => {
      page.on("console", (message) => acknowledged.push(message.text()) >= enough && resolve());
      const talk = async (life) => {
        for (let turn = 0; Array.isArray(await say(`${life}.${turn}`)); turn++) console.log(`${life}.${turn}`);
      };
      page.evaluate(talk, life).catch(() => {});
    });
    await profile.kill();
  }
});

test("a real quota gives the error, spares a small write beside it, and loses nothing", async ({ profile, site }) => {
  const page = await profile.open(site.url);
  await (await profile.context.newCDPSession(page)).send("Storage.overrideQuotaForOrigin", {
    origin: site.url,
    quotaSize: 1_000_000,
  });
  const seen = await (await addChat(page)).evaluate(async () => {
    await say("small");
    const noise = Array.from({ length: 400_000 }, () => Math.random().toString(36).slice(2)).join("");
    const graph = chat(lib, new lib.IndexedDBSaver({ name: "tabs" }));
    const beside = await Promise.allSettled(
      [noise, "fits"].map((messages, n) => graph.invoke({ messages }, helper.thread(`beside ${n}`))),
    );
    return [await say(noise), await stored(), beside.map(({ reason }) => reason?.code), (await say("again")).length];
  });
  expect(seen).toEqual(["STORAGE_FULL", ["small", "heard small"], ["STORAGE_FULL", undefined], 4]);
});

test("on a full disk, threads are read, listed and deleted", async ({ profile, site }) => {
  const page = await addChat(await profile.open(site.url));
  await page.evaluate(async () => {
    const graph = chat(lib, new lib.IndexedDBSaver({ name: "tabs" }));
    await graph.invoke({ messages: "other" }, helper.thread("other"));
    (await import("/tests/helpers/indexeddb.mjs")).holdTimers();
    await say("one");
    // From here on nothing fits, so the turn stays in the inbox.
    const { put } = IDBObjectStore.prototype;
    IDBObjectStore.prototype.put = () => {
      throw new DOMException("full", "QuotaExceededError");
    };
    Object.assign(window, { graph, makeRoom: () => Object.assign(IDBObjectStore.prototype, { put }) });
  });
  const seen = await page.evaluate(async () => {
    const { dumpDatabase } = await import("/tests/helpers/indexeddb.mjs");
    const listed = async () => (await graph.checkpointer.listThreads()).map(({ threadId }) => threadId).sort();
    const seen = [await say("two"), await stored(), await listed()];
    await graph.checkpointer.deleteThread("t1");
    const { rows, inbox } = await dumpDatabase("threadkeep:threads:tabs");
    seen.push(
      await stored(),
      await listed(),
      rows.some(([[log]]) => log === "t1"),
      inbox.length,
    );
    makeRoom();
    return [...seen, await say("anew")];
  });
  expect(seen).toEqual([
    "STORAGE_FULL",
    ["one", "heard one"],
    ["other", "t1"],
    [],
    ["other"],
    false,
    1,
    ["anew", "heard anew"],
  ]);
});

test("small turns that spend a real quota are kept, and their thread can be deleted", async ({ profile, site }) => {
  const page = await profile.open(site.url);
  const session = await profile.context.newCDPSession(page);
  await session.send("Storage.overrideQuotaForOrigin", { origin: site.url, quotaSize: 300_000 });
  const [seen, wanted] = await page.evaluate(async () => (await import("/tests/helpers/in-page.mjs")).spendQuota(lib));
  expect(seen).toEqual(wanted);
});

test("site data that is cleared in mid-run gives an error, and the next turn works", async ({
  openTab,
  context,
  site,
}) => {
  const page = await addChat(await openTab());
  await page.evaluate(() => {
    window.outcome = say("hang");
    return hanging;
  });
  await (await context.newCDPSession(page)).send("Storage.clearDataForOrigin", {
    origin: site.url,
    storageTypes: "indexeddb",
  });
  expect(await page.evaluate(() => release() ?? outcome)).toBe("THREAD_LOST");
  expect(await page.evaluate(() => say("anew"))).toEqual(["anew", "heard anew"]);
});

test("a page comes back from the back/forward cache, and sees what it missed", async ({ playwright, site }) => {
  const browser = await playwright.chromium.launch({
    executablePath: process.env.CHROMIUM,
    ignoreDefaultArgs: ["--disable-back-forward-cache"],
  });
  const context = await browser.newContext();
  const [cached, other] = [await context.newPage(), await context.newPage()];
  for (const page of [cached, other]) await page.goto(site.url).then(() => addChat(page));
  await cached.evaluate(async () => {
    await say("before");
    addEventListener(
      "pageshow",
      async ({ persisted }) => persisted && localStorage.setItem("after", JSON.stringify(await say("after"))),
    );
  });
  await cached.goto(`${site.url}/?away`);
  await other.evaluate(() => say("meanwhile"));
  await cached.evaluate(() => history.back());
  await expect.poll(() => other.evaluate(() => JSON.parse(localStorage.after ?? "[]").length)).toBe(6);
  await browser.close();
});

test("denied storage gives a coded error", async ({ openTab }) => {
  const deny = () =>
    Object.defineProperty(window, "indexedDB", {
      get() {
        throw new DOMException("denied", "SecurityError");
      },
    });
  expect(await (await addChat(await openTab(deny))).evaluate(() => say("Hi"))).toBe("STORAGE_DENIED");
});

test("a wasm that is missing is named, and ready() can say where it is", async ({ openTab }) => {
  const page = await openTab();
  await page.route("**/threadkeep*.wasm", (route) =>
    route.fulfill({ contentType: "text/html", body: "<!doctype html>" }),
  );
  const seen = await page.evaluate(async (config) => {
    const graph = chat(lib, new lib.MemorySaver());
    const error = await graph.invoke({ messages: "Hi" }, config).catch((error) => error);
    await lib.ready({ wasm: "/dist/threadkeep.wasm?moved" });
    return [
      error.code,
      error.message.includes("/dist/threadkeep-core.wasm"),
      (await graph.invoke({ messages: "Hi" }, config)).messages.length,
    ];
  }, THREAD);
  expect(seen).toEqual(["WASM_UNAVAILABLE", true, 2]);
});

test("ping tells a CORS refusal from a server that is not there", async ({ openTab }) => {
  const [page, provider] = [await openTab(), await startProvider(() => streamOf("Hello."))];
  const ping = () =>
    page.evaluate(
      (baseUrl) => new lib.ChatModel({ baseUrl, model: "m" }).ping().catch((error) => error.code),
      provider.baseUrl,
    );
  expect(await ping()).toBe("MODEL_CORS");
  provider.stop();
  expect(await ping()).toBe("MODEL_UNREACHABLE");
});
