// The same suites on each database.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, afterEach, before, describe, test } from "node:test";
import * as lib from "threadkeep";
import { loadCases, observe, topicsOf } from "../conformance/core.mjs";
import { thread } from "../conformance/helper.mjs";
import { backendSuite } from "../helpers/backend-suite.mjs";
import { drivers } from "../helpers/drivers.mjs";
import { FOUND, openFixture } from "../helpers/fixture-graph.mjs";
import { chat } from "../helpers/graphs.mjs";
import { richValues } from "../helpers/rich-values.mjs";

const read = (path) => readFileSync(new URL(path, import.meta.url), "utf8");
const expected = JSON.parse(read("../conformance/expected.json"));
const cases = await loadCases(topicsOf(expected), (topic) => import(`../conformance/cases/${topic}.mjs`));

const say = (saver, id, text) => chat(lib, saver).invoke({ messages: [text] }, thread(id));
const said = async (saver, id) =>
  ((await chat(lib, saver).getState(thread(id))).values.messages ?? []).map(({ content }) => content);

for (const [database, { start, Saver, Store }] of Object.entries(drivers)) {
  describe(database, () => {
    let server;
    let count = 0;
    const opened = [];
    function open(Class, options) {
      opened.push(Class.fromConnString(server.url, { name: `test-${count++}`, ...options }));
      return opened.at(-1);
    }
    const env = { saver: () => open(Saver), store: () => open(Store) };

    before(async () => {
      server = await start();
    });
    afterEach(() => Promise.all(opened.splice(0).map((each) => each.end())));
    after(() => server.stop());

    test("savers that start together on an empty database all set it up", async () => {
      await Promise.all(Array.from({ length: 8 }, () => open(Saver).setup()));
    });

    for (const [name, check] of Object.entries(backendSuite)) test(name, () => check(open(Saver).backend));

    for (const [id, observation] of Object.entries(expected.cases))
      test(id, async () => assert.deepEqual(await observe(cases.get(id), lib, env, 60_000), observation));

    test("an archive of format 1 opens on another connection", async () => {
      await open(Saver, { name: "archive" }).importThread(read("../fixtures/format-1/trip.jsonl"));
      const found = await openFixture(lib, open(Saver, { name: "archive" }));
      assert.deepEqual(found, { value: richValues(lib), found: FOUND });
    });

    test("names keep savers and stores apart", async () => {
      const [first, second, store] = [
        open(Saver, { name: "a" }),
        open(Saver, { name: "A" }),
        open(Store, { name: "a" }),
      ];
      await say(first, "t", "hello");
      await store.put(["users"], "ana", { city: "Graz" });
      assert.deepEqual(await second.listThreads(), []);
      assert.equal((await first.listThreads()).length, 1);
      assert.equal((await open(Store, { name: "a" }).search([])).length, 1);
    });

    test("threads with awkward ids are pruned, listed and deleted", async () => {
      const saver = open(Saver, { name: "awkward", keepCheckpoints: 2 });
      const other = open(Saver, { name: "awkward" });
      const ids = ["a\0b", "a\0c", "%", "😀", "界".repeat(2048)];
      for (const text of ["one", "two", "three"]) await Promise.all(ids.map((id) => say(saver, id, text)));
      for (const id of ids) {
        assert.ok((await other.backend.head(id)).first > 0);
        assert.equal((await said(other, id)).length, 6);
      }
      await other.deleteThread("%");
      assert.deepEqual(await said(saver, "%"), []);
      assert.deepEqual(
        (await saver.listThreads()).map(({ threadId }) => threadId).sort(),
        ids.filter((id) => id !== "%").sort(),
      );
    });

    test("bad arguments are refused at once", () => {
      for (const make of [
        () => Saver.fromConnString(undefined),
        () => Store.fromConnString(""),
        () => new Saver(server.url),
        () => new Store(),
        () => open(Saver, { name: "a:b" }),
        () => open(Saver, { expireAfterMs: "soon" }),
      ])
        assert.throws(make, { code: "INVALID_ARGUMENT" });
      for (const Class of [Saver, Store]) assert.throws(() => open(Class, { ttl: 1 }), { code: "UNSUPPORTED_OPTION" });
    });
  });
}
