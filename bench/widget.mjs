// Opens a long conversation beside deep-chat, and times tokens and tasks. docs/performance.md gives the method.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { Hono } from "hono";
import { SqliteSaver } from "threadkeep/sqlite";
import { ask, call, messages } from "../tests/helpers/chat.mjs";
import { Profile } from "../tests/helpers/profile.mjs";
import { chunk, streamOf } from "../tests/helpers/provider.mjs";
import { startSite } from "../tests/helpers/site.mjs";
import { startStorefront } from "../tests/helpers/storefront.mjs";

const ROUNDS = process.argv.includes("--quick") ? 3 : 7;
const [LONG, LONGER, REAL_TURNS, TOKENS] = [2000, 20_000, 30, 150];

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
const textOf = (place) =>
  place % 2
    ? `Your order **ORD-${place}** left our warehouse on Monday, and should reach you by Friday.\n\n- Ridge Backpack\n- Enamel Camp Mug\n\nIs there anything else?`
    : `Could you tell me where my order ORD-${place + 1} has got to?`;

/** Runs in the page: sets `opened` to the time, from navigation, of the frame after `text` is there. */
function watchFor([tag, text]) {
  window.longest = 0;
  const note = (list) =>
    Object.assign(window, { longest: Math.max(longest, ...list.getEntries().map(({ duration }) => duration)) });
  new PerformanceObserver(note).observe({ type: "longtask" });
  window.opened = new Promise((resolve) => {
    const look = () => {
      const root = document.querySelector(tag)?.shadowRoot;
      const last = [...(root?.querySelectorAll('[role="article"], .message-bubble') ?? [])].at(-1);
      if (!last?.textContent.includes(text)) return requestAnimationFrame(look);
      setTimeout(() => resolve({ ms: performance.now(), elements: root.querySelectorAll("*").length }));
    };
    look();
  });
}

async function reopen(page) {
  await page.bringToFront();
  // The last contender may still be at work, on the same two cores.
  await sleep(500);
  await page.reload({ waitUntil: "commit" });
  return page.evaluate(() => window.opened);
}

/** Most of the conversation arrives by sync, and its last turns are really held. */
async function ours(profile, count) {
  const saver = SqliteSaver.fromConnString(":memory:");
  const front = await startStorefront({ saver });
  const post = async (action, body) => {
    const sent = { method: "POST", headers: { origin: front.origin }, body: JSON.stringify({ release: 1, ...body }) };
    return (await fetch(`${front.origin}/support?action=${action}`, sent)).json();
  };
  const [{ visitor }, seeded] = [await post("session"), Math.max(count - 2 * REAL_TURNS, 0)];
  for (let [place, head] = [0, { rows: 0 }]; place < seeded; place += 500) {
    const message = (_, offset) => ({
      $: offset % 2 ? "ai" : "human",
      id: `seeded-${place + offset}`,
      content: textOf(place + offset),
    });
    const record = JSON.stringify(Array.from({ length: Math.min(500, seeded - place) }, message));
    head = await post("sync", {
      visitor,
      conversation: "the-long-one",
      request: { do: "push", row: head.rows, version: head.version, record },
    });
  }
  const page = await profile.context.newPage();
  await page.goto(front.url);
  await call(page, "open");
  if (seeded > 0)
    await messages(page)
      .last()
      .getByText(`ORD-${seeded - 1}`)
      .waitFor({ timeout: 120_000 });
  for (let place = seeded; place < count; place += 2) {
    front.answer = () => streamOf(textOf(place + 1));
    await ask(page, textOf(place), new RegExp(`ORD-${place + 1} left`));
  }
  await page.addInitScript(watchFor, ["threadkeep-chat", `ORD-${count - 1} left`]);
  return { page, front };
}

async function deepChat(profile, count) {
  const script = readFileSync(new URL("../node_modules/deep-chat/dist/deepChat.bundle.js", import.meta.url));
  const html = `<!doctype html><link rel="icon" href="data:,"><script type="module" src="/deep-chat.js"></script>
    <deep-chat demo="true" browserStorage='{"key": "chat", "maxMessages": ${count}}' style="font-family: sans-serif; width: 396px; height: 588px"></deep-chat>`;
  const app = new Hono()
    .get("/deep-chat.js", (context) =>
      context.body(script, 200, { "content-type": "text/javascript", "cache-control": "max-age=3600" }),
    )
    .get("/chat", (context) => context.html(html));
  const [site, page] = [await startSite(app), await profile.context.newPage()];
  await page.goto(`${site.url}/chat`);
  const history = Array.from({ length: count }, (_, place) => ({
    role: place % 2 ? "ai" : "user",
    text: textOf(place),
  }));
  await page.evaluate((messages) => localStorage.setItem("chat", JSON.stringify({ messages })), history);
  await page.addInitScript(watchFor, ["deep-chat", `ORD-${count - 1} left`]);
  return { page, site };
}

/** The main thread's time for each token of a reply, with one token a frame. */
async function tokenMs({ page, front }) {
  await page.bringToFront();
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Performance.enable", { timeDomain: "threadTicks" });
  const busy = async () =>
    (await devtools.send("Performance.getMetrics")).metrics.find(({ name }) => name === "TaskDuration").value;
  const [name, answered] = [crypto.randomUUID(), {}];
  const spent = new Promise((resolve) => Object.assign(answered, { resolve }));
  front.answer = async (_, response) => {
    response.write(chunk({ content: "Here: " }));
    await sleep(200);
    const before = await busy();
    for (let count = 0; count < TOKENS; count++)
      await sleep(20, response.write(chunk({ content: count % 30 ? "word " : "\n\n" })));
    answered.resolve((1000 * ((await busy()) - before)) / TOKENS);
    return streamOf(name);
  };
  await call(page, "send", "Tell me more");
  const ms = await spent;
  await messages(page).last().getByText(name).waitFor();
  return ms;
}

const profile = new Profile();
await profile.open("about:blank");
const [short, long, longer, peer] = [
  await ours(profile, 4),
  await ours(profile, LONG),
  await ours(profile, LONGER),
  await deepChat(profile, LONG),
];
try {
  const opened = new Map([short, long, longer, peer].map((contender) => [contender, []]));
  for (let round = 0; round <= ROUNDS; round++)
    for (const [{ page }, samples] of opened) samples.push(await reopen(page));
  const openMs = (contender) =>
    median(
      opened
        .get(contender)
        .slice(1)
        .map(({ ms }) => ms),
    );
  const elements = (contender) => opened.get(contender).at(-1).elements;
  assert.ok(elements(peer) > LONG, "deep-chat did not show the whole conversation.");
  console.log(`deep-chat opens ${LONG} messages in ${openMs(peer).toFixed(0)} ms, with ${elements(peer)} elements`);

  const tokens = new Map([short, long, longer].map((contender) => [contender, []]));
  for (let round = 0; round < 3; round++)
    for (const [contender, samples] of tokens) samples.push(await tokenMs(contender));
  for (const [count, contender] of [
    [4, short],
    [LONG, long],
    [LONGER, longer],
  ]) {
    const longest = await contender.page.evaluate(() => window.longest);
    console.log(
      `threadkeep opens ${count} messages in ${openMs(contender).toFixed(0)} ms, with ${elements(contender)} elements; ` +
        `a token takes ${median(tokens.get(contender)).toFixed(2)} ms; ${longest ? `the longest task took ${longest} ms` : "no task took over 50 ms"}`,
    );
  }
  console.log(`deep-chat ÷ threadkeep at ${LONG} messages: ${(openMs(peer) / openMs(long)).toFixed(1)}`);
} finally {
  await profile.remove();
  for (const { front, site } of [short, long, longer, peer]) (front ?? site).stop();
}
