// Times chat turns in Node on each database, beside LangGraph.js. docs/databases.md gives the method.
import { cpus } from "node:os";
import { parseArgs } from "node:util";
import * as peer from "@langchain/langgraph";
import { PostgresSaver as PeerPostgresSaver } from "@langchain/langgraph-checkpoint-postgres";
import { SqliteSaver as PeerSqliteSaver } from "@langchain/langgraph-checkpoint-sqlite";
import Sqlite from "better-sqlite3";
import * as ours from "threadkeep";
import { PostgresSaver } from "threadkeep/postgres";
import { RedisSaver } from "threadkeep/redis";
import { SqliteSaver } from "threadkeep/sqlite";
import { startPostgres, startRedis, startSqlite } from "../tests/helpers/databases.mjs";
import { chatOn, manyThreads, oneTurn } from "./databases-workloads.mjs";

const { quick } = parseArgs({ options: { quick: { type: "boolean" } } }).values;

const ROWS = [
  ["a turn at 10 messages", (chat) => oneTurn(chat, 10), 60],
  ["a turn at 200 messages", (chat) => oneTurn(chat, 200), 40],
  ["a turn at 2,000 messages", (chat) => oneTurn(chat, 2000), 15],
  ["500 threads at once", (chat) => manyThreads(chat, 500), 5],
];

function sqlite(synchronous) {
  const open = (url, file) => {
    const database = new Sqlite(`${url.slice("sqlite:".length)}.${file}`);
    database.exec(`PRAGMA journal_mode = WAL; PRAGMA synchronous = ${synchronous}`);
    return database;
  };
  return {
    title: `SQLite, WAL, synchronous = ${synchronous}`,
    start: startSqlite,
    peer: (url) => new PeerSqliteSaver(open(url, "peer")),
    ours: (url) => new SqliteSaver(open(url, "ours")),
  };
}

const DATABASES = [
  sqlite("NORMAL"),
  sqlite("FULL"),
  {
    title: "PostgreSQL, synchronous_commit = on",
    start: startPostgres,
    peer: (url) => PeerPostgresSaver.fromConnString(url),
    ours: (url) => PostgresSaver.fromConnString(url),
  },
  {
    // The official Redis saver needs the RedisJSON and RediSearch modules, which a plain server lacks.
    title: "Redis, appendfsync always. The peer is on its MemorySaver, and saves nothing",
    start: startRedis,
    peer: () => new peer.MemorySaver(),
    ours: (url) => RedisSaver.fromConnString(url),
  },
];

const median = (times) => times.toSorted((a, b) => a - b)[times.length >> 1];

/** The contenders take turns, in alternating order, so that a noisy moment hits both. */
async function compare(chats, prepare, rounds) {
  const contenders = [];
  for (const chat of chats) contenders.push({ sample: await prepare(chat), times: [] });
  for (let round = 0; round < rounds; round++) {
    for (const { sample, times } of round % 2 ? contenders.toReversed() : contenders) times.push(await sample());
  }
  return contenders.map(({ times }) => median(times));
}

function print(label, ...cells) {
  console.log(`  ${label.padEnd(26)}${cells.map((cell) => cell.padStart(12)).join("")}`);
}

console.log(`Node ${process.version}, ${cpus().length} × ${cpus()[0]?.model}. Medians.`);
for (const database of DATABASES) {
  const server = await database.start();
  const savers = [database.peer(server.url), database.ours(server.url)];
  try {
    for (const saver of savers) await saver.setup?.();
    const chats = [chatOn(peer, savers[0]), chatOn(ours, savers[1])];
    await compare(chats, (chat) => oneTurn(chat, 10), 20); // warm-up
    console.log(`\n${database.title}`);
    print("", "peer", "ours", "ratio");
    for (const [label, prepare, rounds] of ROWS) {
      const [theirs, own] = await compare(chats, prepare, quick ? Math.ceil(rounds / 5) : rounds);
      print(label, `${theirs.toFixed(2)} ms`, `${own.toFixed(2)} ms`, `${(theirs / own).toFixed(1)}×`);
    }
  } finally {
    for (const saver of savers) await saver.end?.();
    await server.stop();
  }
}
