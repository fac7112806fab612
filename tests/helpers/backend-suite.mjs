// What every back end must do. Each check takes an empty one.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";

const LARGEST = Number.MAX_SAFE_INTEGER;

const headAt = (incarnation, first, row, updated) => ({
  end: { incarnation, row },
  first,
  updated,
  summary: Uint8Array.of(row, 0, 255),
});

function append(log, from, head) {
  const start = from?.end.row ?? head.first;
  const rows = Array.from({ length: head.end.row - start }, (_, index) => Uint8Array.of(start + index, 0, 92));
  return { log, expect: from?.end, rows, head };
}

const deletion = (log, at) => ({ log, expect: at?.end, rows: [], head: undefined });
const plain = (head) => head && { ...head, summary: new Uint8Array(head.summary) };
const numbers = async (backend, log, start = 0, end = 2 ** 32 - 1) =>
  (await backend.read(log, start, end)).map((row) => row[0]);
const names = async (backend, listing) => (await backend.list(listing)).map(({ log }) => log);
const byBytes = (a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b));

// Random, so that no database can compress it to fit an index.
const long = randomBytes(6000).toString("base64");
const AWKWARD = [
  ...[
    "",
    "\0",
    "a",
    "a\0",
    "a\0b",
    "a\0c",
    "A",
    "a ",
    "a%",
    "a_",
    "ab",
    "a*",
    "a?",
    "a\\",
    "a[b]",
    "a'\"",
    "a:",
    "{a}",
  ],
  ...[
    "1",
    "01",
    "1.0",
    "\u00e9",
    "e\u0301",
    "\ufeff",
    "\uffff",
    "😀",
    "\u{10ffff}",
    "\u{10ffff}a",
    `${long}1`,
    `${long}2`,
  ],
];

export const backendSuite = {
  async "appends, prunes and deletes"(backend) {
    assert.equal(await backend.head("a"), undefined);
    const [one, two, pruned] = [headAt(LARGEST, 0, 2, 10), headAt(LARGEST, 0, 12, 20), headAt(LARGEST, 12, 14, 50)];
    for (const write of [append("a", undefined, one), append("a", one, two), append("a2", undefined, one)])
      assert.equal(await backend.write(write), true);
    assert.deepEqual(plain(await backend.head("a")), two);
    assert.deepEqual(await numbers(backend, "a", 8, 11), [8, 9, 10]);

    assert.equal(await backend.write(append("a", two, pruned)), true);
    assert.deepEqual(await numbers(backend, "a"), [12, 13]);

    assert.equal(await backend.write(deletion("a", two)), false);
    assert.equal(await backend.write(deletion("a", undefined)), false);
    assert.equal(await backend.write(deletion("a", pruned)), true);
    assert.equal(await backend.head("a"), undefined);
    assert.deepEqual(await numbers(backend, "a"), []);
    assert.deepEqual(await numbers(backend, "a2"), [0, 1]);
    assert.deepEqual(await names(backend, { limit: 9 }), ["a2"]);
    assert.deepEqual(await names(backend, { prefix: "" }), ["a2"]);

    assert.equal(await backend.write(append("a", undefined, headAt(5, 3, 4, 60))), true);
    assert.deepEqual(await numbers(backend, "a"), [3]);
  },

  async "refuses a stale write whole, and not its neighbours"(backend) {
    const [one, two] = [headAt(LARGEST, 0, 2, 10), headAt(LARGEST, 0, 12, 20)];
    await backend.write(append("a", undefined, two));
    const writes = [
      append("a", undefined, one),
      append("z", undefined, headAt(2, 0, 1, 30)),
      append("a", one, headAt(LARGEST, 0, 20, 40)),
      append("a", headAt(LARGEST - 1, 0, 12, 20), headAt(LARGEST - 1, 0, 13, 40)),
      append("gone", one, two),
      append("b", undefined, headAt(3, 0, 3, 30)),
    ];
    const applied = await Promise.all(writes.map((write) => backend.write(write)));
    assert.deepEqual(applied, [false, true, false, false, false, true]);
    assert.deepEqual(plain(await backend.head("a")), two);
    assert.deepEqual(await numbers(backend, "a", 11), [11]);
    assert.deepEqual(await numbers(backend, "b"), [0, 1, 2]);
    assert.deepEqual(await numbers(backend, "gone"), []);
  },

  async "lets one of many rivals win"(backend) {
    const rivals = Array.from({ length: 600 }, (_, index) => headAt(index, 0, 1, index));
    const applied = await Promise.all(rivals.map((head) => backend.write(append("a", undefined, head))));
    assert.deepEqual(
      rivals.filter((_, index) => applied[index]),
      [plain(await backend.head("a"))],
    );
  },

  async "rewrites a head and leaves its rows"(backend) {
    const [head, renewed] = [headAt(1, 0, 2, 10), headAt(1, 0, 2, 11)];
    await backend.write(append("a", undefined, head));
    assert.equal(await backend.write(append("a", head, renewed)), true);
    assert.deepEqual(await numbers(backend, "a"), [0, 1]);
    const listed = await backend.list({ limit: 9 });
    assert.deepEqual(
      listed.map(({ log, head }) => [log, plain(head)]),
      [["a", renewed]],
    );
  },

  async "keeps rows of every size and byte, and many in one write"(backend) {
    const rows = [new Uint8Array(), randomBytes(2_000_000), ...Array.from({ length: 9000 }, () => randomBytes(3))];
    await backend.write({ log: "a", expect: undefined, rows, head: headAt(1, 0, rows.length, 1) });
    const found = await backend.read("a", 0, rows.length);
    assert.equal(found.length, rows.length);
    assert.ok(found.every((row, index) => Buffer.compare(row, rows[index]) === 0));
  },

  async "tells every name apart, and takes a prefix literally"(backend) {
    await Promise.all(
      AWKWARD.map((log, index) => backend.write(append(log, undefined, headAt(1, index, index + 1, 7)))),
    );
    for (const [index, prefix] of AWKWARD.entries()) {
      assert.deepEqual(await numbers(backend, prefix), [index]);
      assert.deepEqual(
        (await names(backend, { prefix })).sort(),
        AWKWARD.filter((log) => log.startsWith(prefix)).sort(),
      );
    }
  },

  async "pages by time, and then by the bytes of the name"(backend) {
    const logs = [["old", 9], ["new", 1_800_000_000_000], ...AWKWARD.map((log) => [log, 10])];
    await Promise.all(logs.map(([log, updated]) => backend.write(append(log, undefined, headAt(1, 0, 1, updated)))));
    const seen = [];
    for (let page = await backend.list({ limit: 3 }); page.length > 0; ) {
      assert.equal(page.length, Math.min(3, logs.length - seen.length));
      seen.push(...page.map(({ log }) => log));
      page = await backend.list({ limit: 3, before: { updated: page.at(-1).head.updated, log: page.at(-1).log } });
    }
    assert.deepEqual(seen, ["new", ...AWKWARD.toSorted(byBytes).reverse(), "old"]);
    assert.deepEqual(await names(backend, { limit: 0 }), []);
  },
};
