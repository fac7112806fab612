// Holds 1,000 streaming conversations at once on one handler process. docs/performance.md gives the method.
import assert from "node:assert/strict";
import { fork } from "node:child_process";
import { once } from "node:events";
import { request } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { startRedis } from "../tests/helpers/databases.mjs";
import { chunk, startProvider, streamOf } from "../tests/helpers/provider.mjs";

const CONVERSATIONS = 1000;
const ARRIVALS_A_SECOND = 100;
const WORD_MS = 200;
const WORDS_AFTER_ALL_ARE_OPEN = 10;

/** Resolves to the time of the first bytes, and the words of the reply. */
function post(url, body, headers) {
  const started = performance.now();
  return new Promise((resolve, reject) => {
    const options = { method: "POST", headers, signal: AbortSignal.timeout(120_000) };
    const sent = request(url, options, (response) => {
      let [text, firstMs] = ["", undefined];
      response.on("data", (bytes) => {
        firstMs ??= performance.now() - started;
        text += bytes;
      });
      response
        .on("error", reject)
        .on("end", () => resolve({ firstMs, said: text.match(/(?<="content":")[^"]*/g)?.join("") }));
    });
    sent.on("error", reject).end(JSON.stringify(body));
  });
}

/** Each conversation is classified, and then gets a reply that goes on until every one has begun. */
async function hold(start) {
  const [open, wanted] = [new Map(), new Map()];
  const provider = await startProvider(({ messages }, response) => {
    const name = messages.at(-1).content;
    if (name.startsWith("classify")) return streamOf("general_inquiry");
    open.set(name, response);
    say(name);
  });
  function say(name) {
    const word = `${name}:${wanted.get(name)?.length ?? 0} `;
    wanted.set(name, (wanted.get(name) ?? "") + word);
    open.get(name).write(chunk({ content: word }));
  }
  const { ask, memory, stop } = await start(provider.baseUrl);
  const before = await memory();

  const converse = async (_, number) => {
    await sleep((1000 * number) / ARRIVALS_A_SECOND);
    const name = `shopper-${number}`;
    await ask(number, "classify", `classify ${name}`);
    const speaking = setInterval(() => open.has(name) && say(name), WORD_MS);
    return ask(number, "general_inquiry", name).finally(() => clearInterval(speaking));
  };
  const replies = Promise.all(Array.from({ length: CONVERSATIONS }, converse));
  const deadline = Date.now() + 60_000;
  while (open.size < CONVERSATIONS) await sleep(50, assert.ok(Date.now() < deadline, `Only ${open.size} began.`));
  await sleep(WORD_MS * WORDS_AFTER_ALL_ARE_OPEN);
  const during = await memory();
  for (const response of open.values()) response.end(streamOf(""));
  open.clear();

  const results = await replies;
  for (const [number, { said }] of results.entries()) assert.equal(said, wanted.get(`shopper-${number}`));
  await Promise.all([stop(), provider.stop()]);
  const times = results.map(({ firstMs }) => firstMs).sort((a, b) => a - b);
  return { median: times[CONVERSATIONS / 2], p99: times[CONVERSATIONS * 0.99], before, during };
}

const direct = (baseUrl) => ({
  ask: (_number, _step, content) => post(`${baseUrl}/chat/completions`, { messages: [{ role: "user", content }] }),
  memory() {},
  stop() {},
});

const throughHandler = (redisUrl) => async (baseUrl) => {
  const host = fork(new URL("server-host.mjs", import.meta.url), [baseUrl, redisUrl].filter(Boolean));
  const origin = `http://127.0.0.1:${(await once(host, "message"))[0].port}`;
  return {
    ask(number, step, content) {
      const id = `conversation-${number}`;
      const sent = { step, key: `${step}-key`, turn: id, messages: [{ role: "user", content }], mayCallTools: true };
      const headers = { origin, "x-address": `10.0.${number >> 8}.${number & 255}` };
      return post(
        `${origin}/?action=model`,
        { release: 1, visitor: "guest", guest: id, conversation: id, request: sent },
        headers,
      );
    },
    memory: async () => host.send("rss") && (await once(host, "message"))[0].rss,
    stop: () => host.disconnect(),
  };
};

const redis = await startRedis();
try {
  const base = await hold(direct);
  console.log(`${CONVERSATIONS} conversations at once, each reply checked word for word`);
  console.log(
    `  no handler: first token in ${base.median.toFixed(1)} ms, or ${base.p99.toFixed(1)} ms at the 99th percentile`,
  );
  for (const [name, url] of [["memory"], ["Redis", redis.url]]) {
    const { median, p99, before, during } = await hold(throughHandler(url));
    const added = `${(median - base.median).toFixed(1)} ms, or ${(p99 - base.p99).toFixed(1)} ms`;
    console.log(
      `  ${name}: adds ${added}; resident memory from ${(before / 1e6).toFixed(0)} to ${(during / 1e6).toFixed(0)} MB`,
    );
  }
} finally {
  await redis.stop();
}
