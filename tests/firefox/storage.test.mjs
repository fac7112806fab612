// Playwright cannot drive a stock Firefox, so each page runs one check and posts its result back.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { Hono } from "hono";
import { gate } from "../conformance/helper.mjs";
import { startDemo } from "../helpers/demo.mjs";
import { checks } from "../helpers/in-page.mjs";
import { startSite } from "../helpers/site.mjs";

const SMALL_QUOTA = 'user_pref("dom.quotaManager.temporaryStorage.fixedLimit", 2048); ';

/** Runs `work(lib)`, given as source text, in a new Firefox. */
async function inFirefox(t, work, preferences = "", app = new Hono()) {
  const [reported, profile] = [gate(), mkdtempSync(join(tmpdir(), "threadkeep-firefox-"))];
  const page = `<script type="module">
    import * as lib from "/dist/index.js";
    import { checks, spendQuota } from "/tests/helpers/in-page.mjs";
    import { chat } from "/tests/helpers/graphs.mjs";
    const outcome = await (${work})(lib).catch((error) => [String(error), "no error"]);
    fetch("/report", { method: "POST", body: JSON.stringify(outcome) });
  </script>`;
  const site = await startSite(
    app
      .get("/check", (context) => context.html(page))
      .post("/report", async (context) => context.json(reported.open(await context.req.json()) ?? {})),
  );
  // With a proxy that is not there, Firefox reaches nothing but loopback.
  writeFileSync(
    join(profile, "user.js"),
    `user_pref("network.proxy.type", 1); user_pref("network.proxy.socks", "127.0.0.1"); user_pref("network.proxy.socks_port", 1); ${preferences}`,
  );
  const firefox = spawn(process.env.FIREFOX, ["--headless", "--no-remote", "--profile", profile, `${site.url}/check`], {
    stdio: "ignore",
  });
  t.after(async () => {
    firefox.kill();
    await once(firefox, "exit");
    site.stop();
    rmSync(profile, { recursive: true, force: true, maxRetries: 5 });
  });
  const [seen, wanted] = await reported;
  assert.deepEqual(seen, wanted);
}

for (const name of Object.keys(checks))
  test(name, { timeout: 180_000 }, (t) => inFirefox(t, `checks[${JSON.stringify(name)}]`));

async function overQuota(lib) {
  const graph = chat(lib, new lib.IndexedDBSaver(), () => ({}));
  const say = (messages) =>
    graph.invoke({ messages }, { configurable: { thread_id: "t" } }).then(
      ({ messages }) => messages.length,
      (error) => error.code,
    );
  const noise = Array.from({ length: 600_000 }, () => Math.random().toString(36).slice(2)).join("");
  return [
    [await say("small"), await say(noise), await say("again")],
    [1, "STORAGE_FULL", 2],
  ];
}

test("a real quota gives the error, and the next turn works", { timeout: 180_000 }, (t) =>
  inFirefox(t, overQuota, SMALL_QUOTA),
);

test("small turns that spend a real quota are kept, and their thread can be deleted", { timeout: 180_000 }, (t) =>
  inFirefox(t, "spendQuota", SMALL_QUOTA),
);

test("the widget finishes a reply and a cancellation across reloads", { timeout: 180_000 }, async (t) => {
  const demo = await startDemo();
  t.after(demo.stop);
  const forward = async ({ req }) =>
    fetch(`${demo.url}/support?action=${req.query("action")}`, {
      method: "POST",
      headers: { origin: demo.url },
      body: await req.text(),
    });
  const shop = '<script type="module" src="/dist/widget.js"></script><threadkeep-chat></threadkeep-chat>';
  const app = new Hono().post("/support", forward).get("/shop", (context) => context.html(shop));
  await inFirefox(t, 'async () => (await import("/tests/helpers/in-frame.mjs")).shopInFrame()', "", app);
  assert.deepEqual([await demo.ledger(), await demo.modelCalls()], [[{ action: "cancel", order: "ORD-12345" }], 5]);
});
