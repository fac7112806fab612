// What is particular to each database: the user's own client, limits and refusals.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { after, before, describe, test } from "node:test";
import Sqlite from "better-sqlite3";
import pg from "pg";
import { createClient } from "redis";
import * as lib from "threadkeep";
import { PostgresSaver, PostgresStore } from "threadkeep/postgres";
import { RedisSaver, RedisStore } from "threadkeep/redis";
import { SqliteSaver, SqliteStore } from "threadkeep/sqlite";
import { sleep, thread } from "../conformance/helper.mjs";
import { startPostgres, startRedis, startSqlite } from "../helpers/databases.mjs";
import { chat } from "../helpers/graphs.mjs";

const say = async (saver, text, id = "t") =>
  (await chat(lib, saver).invoke({ messages: [text] }, thread(id))).messages.length;
const ids = async (saver, options) => (await saver.listThreads(options)).map(({ threadId }) => threadId);

describe("SQLite", () => {
  function newFile(t) {
    const { url, stop } = startSqlite();
    t.after(stop);
    return url.slice("sqlite:".length);
  }

  test("a saver and a store share the user's connection, in WAL mode", async (t) => {
    const database = new Sqlite(newFile(t)).defaultSafeIntegers();
    const [saver, store] = [new SqliteSaver(database), new SqliteStore(database)];
    await store.put(["users"], "ana", { city: "Graz" });
    assert.deepEqual([await say(saver, "one"), await say(saver, "two")], [2, 4]);
    assert.deepEqual((await store.get(["users"], "ana")).value, { city: "Graz" });
    assert.equal(database.pragma("journal_mode", { simple: true }), "wal");
  });

  test("another connection's lock is waited for, with the event loop running", async (t) => {
    const file = newFile(t);
    const [saver, other] = [SqliteSaver.fromConnString(file), new Sqlite(file)];
    await saver.setup();
    other.exec("BEGIN IMMEDIATE");
    const saying = say(saver, "one");
    // Longer than the journal's own retries last.
    await sleep(3000);
    other.exec("COMMIT");
    assert.equal(await saying, 2);
  });

  test("a save is not undone with the user's transaction", async (t) => {
    const database = new Sqlite(newFile(t));
    const saver = new SqliteSaver(database);
    await saver.setup();
    database.exec("BEGIN");
    const saying = say(saver, "one");
    await sleep(100);
    database.exec("ROLLBACK");
    await saying;
    assert.equal(await say(saver, "two"), 4);
  });

  test("a write that does not fit fails alone", async (t) => {
    const database = new Sqlite(newFile(t));
    const saver = new SqliteSaver(database);
    database.pragma("max_page_count = 50");
    const [large, small] = await Promise.allSettled([
      say(saver, randomBytes(500_000).toString("hex"), "large"),
      say(saver, "one", "small"),
    ]);
    assert.deepEqual([large.reason.code, small.value], ["STORAGE_FULL", 2]);
    assert.equal(await say(saver, "one", "large"), 2);
  });

  test("a missing folder, a file of another kind and a closed saver are reported", async (t) => {
    const file = newFile(t);
    assert.throws(() => SqliteSaver.fromConnString(`${file}/inside/threads.db`), { code: "STORAGE_DENIED" });
    const text = "Not a database. ".repeat(100);
    writeFileSync(file, text);
    await assert.rejects(say(SqliteSaver.fromConnString(file), "one"), { code: "STORAGE_DENIED" });
    assert.equal(readFileSync(file, "utf8"), text);
    const closed = SqliteSaver.fromConnString(":memory:");
    await closed.end();
    await assert.rejects(say(closed, "one"), { code: "STORAGE_DENIED" });
  });
});

describe("PostgreSQL", () => {
  let server, pool;
  before(async () => {
    server = await startPostgres();
    pool = new pg.Pool({ connectionString: server.url });
  });
  after(() => pool.end().then(server.stop));

  test("a saver and a store share the user's pool and schema, through a restart", async () => {
    const options = { schema: "My-App" };
    const [saver, store] = [new PostgresSaver(pool, undefined, options), new PostgresStore(pool, options)];
    await Promise.all([say(saver, "one"), store.put(["users"], "ana", {})]);
    await server.restart();
    assert.equal(await say(saver, "two"), 4);
    assert.equal((await pool.query('SELECT FROM "My-App".threadkeep_heads')).rowCount, 2);
    assert.throws(() => new PostgresSaver(pool, { schema: 'a"b' }), { code: "INVALID_ARGUMENT" });
  });

  test("a role that may create nothing works once another has set up", async (t) => {
    await pool.query("CREATE ROLE app LOGIN");
    const saver = PostgresSaver.fromConnString(server.url.replace("postgres@", "app@"), { schema: "granted" });
    t.after(() => saver.end());
    await assert.rejects(say(saver, "one"), { code: "STORAGE_DENIED", message: /permission denied/ });
    await new PostgresSaver(pool, { schema: "granted" }).setup();
    await pool.query(`GRANT USAGE ON SCHEMA granted TO app;
      GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA granted TO app`);
    assert.equal(await say(saver, "one"), 2);
  });

  test("a write that is refused fails alone", async () => {
    const saver = new PostgresSaver(pool, { schema: "checked" });
    await saver.setup();
    await pool.query("ALTER TABLE checked.threadkeep_heads ADD CHECK (log <> 'bad')");
    const [bad, good] = await Promise.allSettled([say(saver, "one", "bad"), say(saver, "one", "good")]);
    assert.deepEqual([bad.reason.code, good.value], ["STORAGE_DENIED", 2]);
  });

  test("a missing database and a closed saver are reported", async () => {
    await assert.rejects(PostgresSaver.fromConnString(`${server.url}_not`).setup(), {
      code: "STORAGE_DENIED",
      message: /postgres_not/,
    });
    const closed = PostgresSaver.fromConnString(server.url);
    await closed.end();
    await assert.rejects(say(closed, "one"), { code: "STORAGE_DENIED" });
  });
});

describe("Redis", () => {
  let server, client;
  before(async () => {
    server = await startRedis();
    client = await createClient({ url: server.url }).connect();
  });
  after(() => client.close().then(server.stop));

  test("a saver and a store share the user's client, through a restart", async () => {
    const [saver, store] = [new RedisSaver(client), new RedisStore(client)];
    await Promise.all([say(saver, "one"), store.put(["users"], "ana", {})]);
    await server.restart();
    assert.equal(await say(saver, "two"), 4);
    assert.deepEqual((await store.get(["users"], "ana")).value, {});
  });

  test("a thread is one key, which expires whole and leaves nothing behind", async () => {
    const saver = new RedisSaver(client, { name: "brief", expireAfterMs: 3_600_000 });
    const key = (id) => `threadkeep:threads:brief:log:${id}`;
    for (const id of ["kept", "gone", "reborn"]) await say(saver, "one", id);
    assert.ok((await client.pTTL(key("gone"))) > 0);
    for (const id of ["gone", "reborn"]) await client.pExpire(key(id), 0);

    assert.equal(await say(saver, "anew", "reborn"), 2);
    assert.deepEqual(await ids(saver, { limit: 2 }), ["reborn", "kept"]);
    await say(new RedisSaver(client, { name: "brief" }), "two", "kept");
    assert.equal(await client.pTTL(key("kept")), -1);
    for (const id of await ids(saver)) await saver.deleteThread(id);
    assert.deepEqual(await client.keys("threadkeep:threads:brief:*"), []);
  });

  test("a full server refuses a save, and still reads and deletes", async (t) => {
    const saver = new RedisSaver(client, { name: "full" });
    await say(saver, "one");
    await client.configSet("maxmemory", "1");
    t.after(() => client.configSet("maxmemory", "0"));
    await assert.rejects(say(saver, "two"), { code: "STORAGE_FULL" });
    assert.equal((await chat(lib, saver).getState(thread("t"))).values.messages.length, 2);
    await saver.deleteThread("t");
    assert.deepEqual(await ids(saver), []);
  });

  test("a wrong password and a closed saver are reported", async () => {
    await assert.rejects(RedisSaver.fromUrl(server.url.replace("//", "//app:wrong@")), { code: "STORAGE_DENIED" });
    const closed = await RedisSaver.fromUrl(server.url);
    await closed.end();
    await assert.rejects(say(closed, "one"), { code: "STORAGE_DENIED" });
  });
});
