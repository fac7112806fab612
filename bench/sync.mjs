// Conversation sync through the handler, called in this process, on SQLite in memory. A record is one turn.
import assert from "node:assert/strict";
import { SqliteSaver } from "threadkeep/sqlite";
import { startHandler } from "../tests/helpers/handler.mjs";
import { compare, times, timing } from "./compare.mjs";
import { text } from "./page/nodes.js";

const stops = [];
const recordOf = (turn) =>
  JSON.stringify(["human", "ai"].map(($, side) => ({ $, id: `${turn}${$}`, content: text(2 * turn + side) })));

/** A customer with this many conversations of this many turns. `push` adds a turn to the first. */
async function customer(conversations, turns) {
  const options = { saver: SqliteSaver.fromConnString(":memory:"), limits: { addressRequests: 1e9 } };
  const { post } = await startHandler({ after: (stop) => stops.push(stop) }, options);
  const sync = (request, place = 0) =>
    post.json("sync", request, { envelope: { conversation: `conversation-${place}` } });
  const heads = times(conversations, () => ({ rows: 0 }));
  async function push(place = 0) {
    const { rows: row, version } = heads[place];
    heads[place] = await sync({ do: "push", row, version, record: recordOf(row) }, place);
    assert.ok(heads[place].isAccepted);
  }
  for (const place of heads.keys()) for (let turn = 0; turn < turns; turn++) await push(place);
  return { sync, push };
}

const row = (name, sizes, prepare) => compare(name, sizes, ["ours"], (_, size) => prepare(size), 21);

await row("a push to a conversation of turns", [100, 1000], async (turns) => timing((await customer(1, turns)).push));
await row("a push beside other conversations", [100, 1000], async (count) => timing((await customer(count, 1)).push));
await row("a first pull of turns", [100, 1000], async (turns) => {
  const { sync } = await customer(1, turns);
  return timing(async () => {
    for (let row = 0; row < turns; ) row += (await sync({ do: "pull", row })).records.length;
  });
});
await row("a list of conversations", [100, 1000], async (count) => {
  const { sync } = await customer(count, 1);
  return timing(async () => assert.equal((await sync({ do: "list" })).conversations.length, count));
});
for (const stop of stops) stop();
