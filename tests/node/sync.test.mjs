// The server's side of sync, on each database.
import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { PostgresSaver } from "threadkeep/postgres";
import { RedisSaver } from "threadkeep/redis";
import { SyncedConversations } from "threadkeep/server";
import { SqliteSaver } from "threadkeep/sqlite";
import { startPostgres, startRedis, startSqlite } from "../helpers/databases.mjs";
import { startHandler } from "../helpers/handler.mjs";

const recordOf = (text) =>
  JSON.stringify([
    { $: "human", id: text, content: text },
    { $: "ai", id: "r", content: "Yes." },
  ]);

for (const [name, startDatabase, Saver] of [
  ["SQLite", startSqlite, SqliteSaver],
  ["PostgreSQL", startPostgres, PostgresSaver],
  ["Redis", startRedis, RedisSaver],
])
  describe(`sync on ${name}`, () => {
    let database;
    before(async () => {
      database = await startDatabase();
    });
    after(() => database.stop());

    async function start(t, options) {
      const saver = Saver.fromConnString(database.url, { name: crypto.randomUUID() });
      t.after(() => saver.end());
      const { post, as } = await startHandler(t, { saver, ...options });
      const client =
        (poster) =>
        (request, conversation = "conversation-1") =>
          poster.json("sync", request, { envelope: { conversation } });
      return {
        ana: client(post),
        bo: client(await as("bo")),
        guest: client(await as("guest")),
        synced: new SyncedConversations(saver),
      };
    }

    test("a pull brings many small records at once, and large ones a few at a time", async (t) => {
      const { ana } = await start(t);
      for (const [conversation, count, size, pulled] of [
        ["small-records", 40, 10, 40],
        ["large-records", 3, 200_000, 2],
      ]) {
        for (let head = { rows: 0 }; head.rows < count; )
          head = await ana(
            { do: "push", row: head.rows, version: head.version, record: "x".repeat(size) },
            conversation,
          );
        assert.equal((await ana({ do: "pull", row: 0 }, conversation)).records.length, pulled);
      }
    });

    test("of pushes at one place exactly one is accepted, and customers are kept apart", async (t) => {
      const { ana, bo, guest } = await start(t);
      const pushes = await Promise.all(["a", "b", "c"].map((record) => ana({ do: "push", row: 0, record })));
      const winner = pushes.findIndex(({ isAccepted }) => isAccepted);
      assert.equal(pushes.filter(({ isAccepted }) => isAccepted).length, 1);
      const { version } = pushes[winner];
      assert.equal((await ana({ do: "push", row: 1, version: version + 1, record: "x" })).isAccepted, false);
      await ana({ do: "push", row: 1, version, record: "日本語\0" });
      await bo({ do: "forget" });
      assert.deepEqual((await ana({ do: "pull", row: 0 })).records, ["abc"[winner], "日本語\0"]);
      assert.deepEqual(
        [await bo({ do: "list" }), (await bo({ do: "pull", row: 0 })).records],
        [{ conversations: [] }, []],
      );
      assert.deepEqual(
        [(await guest({ do: "list" })).error.code, (await bo({ do: "pull", row: 0 }, "../conversation-1")).error.code],
        ["not_offered", "bad_request"],
      );
    });

    test("a customer can store only so much, and a deletion frees it and cannot be undone", async (t) => {
      const { ana } = await start(t, { limits: { syncedBytes: 3000 } });
      const push = (conversation) => ana({ do: "push", row: 0, record: "x".repeat(2000) }, conversation);
      const { version } = await push("conversation-1");
      assert.equal((await push("conversation-2")).error.code, "sync_full");
      await ana({ do: "delete" });
      const late = await ana({ do: "push", row: 1, version, record: "late" });
      assert.deepEqual(
        [late.isAccepted, late.isDeleted, (await push()).isAccepted, (await ana({ do: "pull", row: 0 })).records],
        [false, true, false, []],
      );
      assert.equal((await push("conversation-2")).isAccepted, true);
    });

    test("a request to forget that comes late spares what has begun since", async (t) => {
      t.mock.timers.enable({ apis: ["Date"], now: Date.now() });
      const { ana, synced } = await start(t);
      for (const id of ["conversation-0", "conversation-1"]) {
        await ana({ do: "push", row: 0, record: recordOf(id) }, id);
        t.mock.timers.tick(5000);
      }
      await ana({ do: "forget", ageMs: 7000 });
      assert.deepEqual(
        (await synced.read({ id: "ana" })).map(({ id }) => id),
        ["conversation-1"],
      );
    });

    test("the shop reads, expires and erases, whatever the records hold", async (t) => {
      t.mock.timers.enable({ apis: ["Date"], now: Date.now() });
      const { ana, bo, synced } = await start(t);
      await ana({ do: "push", row: 0, record: recordOf("Old") }, "conversation-0");
      t.mock.timers.tick(5000);
      await bo({ do: "push", row: 0, record: recordOf("Bo's") });
      let head = { rows: 0 };
      for (const record of ["{", "7", '[null, {"$": "ai", "content": {}}]', "[".repeat(100_000), recordOf("<b>New")])
        head = await ana({ do: "push", row: head.rows, version: head.version, record });
      const [newest, oldest] = await synced.read({ id: "ana" });
      assert.deepEqual([newest.id, newest.writtenBy, oldest.id], ["conversation-1", "page", "conversation-0"]);
      assert.deepEqual(newest.messages, [
        { from: "shopper", text: "<b>New" },
        { from: "assistant", text: "Yes." },
      ]);
      assert.deepEqual([await synced.expire({ idleMs: 4000 }), (await synced.read({ id: "ana" })).length], [1, 1]);
      await synced.erase({ id: "ana" });
      assert.deepEqual(
        (await ana({ do: "list" })).conversations.map(({ isDeleted }) => isDeleted),
        [true, true],
      );
      assert.deepEqual([await synced.read({ id: "ana" }), (await synced.read({ id: "bo" })).length], [[], 1]);
    });
  });
