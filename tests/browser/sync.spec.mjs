import { PostgresSaver } from "threadkeep/postgres";
import { RedisSaver } from "threadkeep/redis";
import { SyncedConversations } from "threadkeep/server";
import { SqliteSaver } from "threadkeep/sqlite";
import { ask, button, call, expectTranscript, messages, visit } from "../helpers/chat.mjs";
import { startPostgres, startRedis, startSqlite } from "../helpers/databases.mjs";
import { startDemo } from "../helpers/demo.mjs";
import { startStorefront } from "../helpers/storefront.mjs";
import { expect, test } from "./fixtures.mjs";

const focus = (page) => page.evaluate(() => dispatchEvent(new Event("focus")));

for (const [name, startDatabase, Saver] of [
  ["SQLite", startSqlite, SqliteSaver],
  ["PostgreSQL", startPostgres, PostgresSaver],
  ["Redis", startRedis, RedisSaver],
])
  test(`a conversation, its card and its memory follow the customer to another browser, on ${name}`, async ({
    page: first,
    context,
    profile,
    isQuiet: _,
  }) => {
    const database = await startDatabase();
    const demo = await startDemo({ DATABASE_URL: database.url });
    const saver = Saver.fromConnString(database.url, { name: "fernway-chat" });
    const onServer = () =>
      expect.poll(async () => JSON.stringify(await new SyncedConversations(saver).read({ id: "ana" })));
    try {
      const start = ["Where is ORD-12346?", /delivered/, "Cancel ORD-12345"];
      await ask(await visit(first, demo.url), start[0], start[1]);
      await ask(first, start[2], /Refund/);
      await onServer().toContain("is on a card");

      const second = await profile.open(demo.url);
      await call(second, "open");
      await expectTranscript(second, [...start, /Refund.*Confirm$/]);
      await Promise.all([second, first].map((page) => button(page, "Confirm").click()));
      const confirmed = [...start, /You confirmed/, /RF-1001/];
      for (const page of [first, second]) await expectTranscript(page, confirmed);
      await ask(second, "Thanks", /welcome/);
      await onServer().toContain("welcome");

      await first.goto(`${demo.url}/demo/stats`);
      await (await context.newCDPSession(first)).send("Storage.clearDataForOrigin", {
        origin: demo.url,
        storageTypes: "all",
      });
      await first.goto(demo.url);
      await call(first, "open");
      await expectTranscript(first, [...confirmed, "Thanks", /welcome/]);
      expect([await demo.ledger(), await demo.modelCalls()]).toEqual([[{ action: "cancel", order: "ORD-12345" }], 7]);
      await button(first, "Conversations").click();
      await button(first, "New conversation").click();
      await ask(first, "What did we talk about earlier?", /ORD-12345 and ORD-12346/);

      await call(first, "forget");
      await onServer().toBe("[]");
      await focus(second);
      await expect(messages(second)).toHaveCount(0);
    } finally {
      demo.stop();
      await saver.end();
      await database.stop();
    }
  });

test("a turn does not wait for sync", async ({ page }) => {
  const database = startSqlite();
  const demo = await startDemo({ DATABASE_URL: database.url });
  await page.route(/action=sync/, () => {});
  await visit(page, demo.url);
  await ask(page, "Thanks", /welcome/).finally(() => [demo.stop(), database.stop()]);
});

/** A storefront that has one turn on its server. `onServer` polls the count of conversations there. */
async function withSyncedTurn(page) {
  const saver = SqliteSaver.fromConnString(":memory:");
  const front = await startStorefront({ saver });
  const onServer = () => expect.poll(async () => (await new SyncedConversations(saver).read({ id: "ana" })).length);
  await ask(await visit(page, front.url), "Hi", "Re: Hi");
  await onServer().toBe(1);
  return { front, onServer };
}

test("a request to forget that the server did not hear is refused, and outlasts a sign-out", async ({
  page,
  isQuiet: _,
}) => {
  const { front, onServer } = await withSyncedTurn(page);
  await page.route(/action=sync/, (route) => route.abort());
  await expect(call(page, "forget")).rejects.toThrow("could not be reached");
  await call(page, "signOut");
  await page.unrouteAll();
  await visit(page, front.url);
  await onServer().toBe(0);
  await ask(page, "New", "Re: New");
  await expect(messages(page)).toHaveCount(2);
  front.stop();
});

test("a synced chat opens with one listing, and a deletion is told even with localStorage full", async ({
  page,
  isQuiet: _,
}) => {
  const { front, onServer } = await withSyncedTurn(page);
  await call(page, "close");
  await page.goto("about:blank");

  let listings = 0;
  page.on("request", (request) => request.postData()?.includes('"do":"list"') && listings++);
  await expectTranscript(await visit(page, front.url), ["Hi", "Re: Hi"]);
  await page.waitForTimeout(1000);
  expect(listings).toBe(1);

  await page.evaluate(() => {
    Storage.prototype.setItem = () => {
      throw new DOMException("It is full.", "QuotaExceededError");
    };
  });
  await call(page, "forget");
  await onServer().toBe(0);
  front.stop();
});
