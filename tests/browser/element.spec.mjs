// The widget in a shop's hands.
import axe from "axe-core";
import {
  ask,
  button,
  call,
  expectTranscript,
  input,
  messages,
  openChat,
  say,
  visit,
  writing,
} from "../helpers/chat.mjs";
import { chunk, streamOf } from "../helpers/provider.mjs";
import { startSite } from "../helpers/site.mjs";
import { startStorefront } from "../helpers/storefront.mjs";
import { expect, test } from "./fixtures.mjs";

test.beforeEach(({ isQuiet: _ }) => {});

const withChat = (page, work, given) => page.locator("threadkeep-chat").evaluate(work, given);

test("its methods, its events, and properties that were set before it loaded", async ({ page, front }) => {
  await page.addInitScript(() => {
    window.heard = [];
    for (const name of ["ready", "message", "unread", "feedback", "handoff", "error"])
      addEventListener(`threadkeep-${name}`, ({ detail }) => heard.push([name, { ...detail, id: undefined }]));
    document.addEventListener("readystatechange", () => {
      if (customElements.get("threadkeep-chat")) return;
      const settings = {
        context: { sku: "TENT-2" },
        token: async () => "bo",
        suggestions: ["Sizes?"],
        heading: "Help",
      };
      Object.assign(document.querySelector("threadkeep-chat"), settings, {
        strings: { openChat: "Ask us", send: "Go" },
      });
    });
  });
  await page.goto(front.url);
  await button(page, "Ask us").waitFor();
  await call(page, "prefill", "About this tent");
  await page.getByRole("dialog", { name: "Help" }).getByRole("button", { name: "Sizes?" }).waitFor();
  await button(page, "Go").click();
  await expectTranscript(page, ["About this tent", "Re: About this tent"]);
  expect([front.requests[1].body.messages[1].content, front.events[0].customer.id]).toEqual([
    expect.stringContaining("TENT-2"),
    "bo",
  ]);
  await button(page, "Good answer").click();
  await button(page, "Talk to a person").click();
  await button(page, "Contact the team").click();
  await expect(messages(page)).toHaveCount(3);
  await withChat(page, (chat) => chat.send("Again").then(() => chat.close()));
  await expect(page.locator('[part="badge"]')).toHaveText("1");
  await call(page, "open");
  await say(page, "x".repeat(5000));
  await expect
    .poll(() => page.evaluate(() => JSON.parse(JSON.stringify(heard))))
    .toEqual([
      ["ready", {}],
      ["message", { from: "shopper", text: "About this tent" }],
      ["message", { from: "assistant", text: "Re: About this tent" }],
      ["feedback", { rating: "up" }],
      ["handoff", { reference: "T1" }],
      ["message", { from: "assistant", text: expect.stringContaining("T1") }],
      ["message", { from: "shopper", text: "Again" }],
      ["message", { from: "assistant", text: "Re: Again" }],
      ["unread", { count: 1 }],
      ["unread", { count: 0 }],
      ["error", { code: "INVALID_ARGUMENT", message: expect.stringContaining("4000") }],
    ]);
  await withChat(page, (chat) => Object.assign(chat, { token: "ana" }));
  await expect(messages(page)).toHaveCount(0);
});

test("a host that moves or replaces the element keeps the conversation, the reply in progress and the draft", async ({
  page,
  front,
}) => {
  front.answer = (_, response) => void response.write(chunk({ content: "So far" }));
  await say(await visit(page, front.url), "Hi");
  await expect(writing(page)).toHaveText("So far");
  await input(page).fill("A draft");
  for (const change of [
    (chat) => document.getElementById("elsewhere").append(chat),
    (chat) => chat.replaceWith(chat.cloneNode()),
    (chat) => [document.body.append(chat.cloneNode()), chat.remove()],
  ]) {
    await withChat(page, change);
    await expect(messages(page)).toHaveText(["Hi", "So far"]);
    await expect(input(page)).toHaveValue("A draft");
  }
  expect(front.requests.length).toBe(2);
});

test("it is inline on request, follows lang, takes a theme, and is unharmed by the page's CSS", async ({
  page,
  front,
}) => {
  await page.goto(front.url);
  await withChat(page, (chat) => {
    const sheet = new CSSStyleSheet();
    sheet.replaceSync(`* { font: italic 40px/3 serif !important; color: red !important; text-transform: uppercase; letter-spacing: 9px }
      html { font-size: 62.5% } button, textarea, p { display: none }
      threadkeep-chat { --threadkeep-accent: rgb(0, 0, 128); height: 400px } threadkeep-chat::part(composer) { border-radius: 3px }`);
    document.adoptedStyleSheets = [sheet];
    chat.toggleAttribute("inline");
  });
  await ask(page, "Hi", "Re: Hi");
  const style = {
    "font-size": "15px",
    "font-style": "normal",
    "text-transform": "none",
    "letter-spacing": "normal",
    color: "oklch(1 0 0)",
    "background-color": "rgb(0, 0, 128)",
  };
  for (const [name, value] of Object.entries(style)) await expect(messages(page).first()).toHaveCSS(name, value);
  await expect(page.locator('[part="composer"]')).toHaveCSS("border-radius", "3px");
  expect((await page.getByRole("region", { name: "Support" }).boundingBox()).height).toBe(400);
  await withChat(page, (chat) => chat.style.setProperty("--threadkeep-accent", "#ffd400"));
  await expect(messages(page).first()).toHaveCSS("color", "oklch(0 0 0)");
  await page.evaluate(() => document.documentElement.setAttribute("lang", "vi-VN"));
  await expect(page.getByRole("textbox", { name: "Tin nhắn" })).toBeVisible();
});

test("a language is fetched only when it is wanted, and English stands in if it cannot be", async ({ page, front }) => {
  const fetched = [];
  page.on("request", (request) => fetched.push(...(request.url().match(/(?<=widget-)(ja|vi)(?=-)/g) ?? [])));
  await ask(await visit(page, front.url), "Hi", "Re: Hi");
  expect(fetched).toEqual([]);
  await page.goto(`${front.url}?lang=ja`);
  await expect(page.getByRole("textbox", { name: "メッセージ" })).toBeVisible();
  expect(fetched).toEqual(["ja"]);
  await page.route("**/widget-vi-*", (route) => route.abort());
  await page.goto(`${front.url}?lang=vi`);
  await expect(page.getByRole("textbox", { name: "Message" })).toBeVisible();
  await ask(page, "Again", "Re: Again");
});

test("it loads from another origin, and talks to a handler on a third", async ({ page }) => {
  const [cdn, own] = [await startSite(), await startSite()];
  const front = await startStorefront({ origins: [own.url] });
  await page.route(`${cdn.url}/**`, async (route) => {
    const response = await route.fetch();
    await route.fulfill({ response, headers: { ...response.headers(), "access-control-allow-origin": "*" } });
  });
  await page.goto(own.url);
  await page.setContent(
    `<script type="module" src="${cdn.url}/dist/widget.js"></script><threadkeep-chat endpoint="${front.origin}/support">`,
  );
  await openChat(page);
  await ask(page, "Hi", "Re: Hi");
  for (const server of [cdn, own, front]) server.stop();
});

test("a part that fails to load, or a token that throws, never reaches the page as an error", async ({
  page,
  front,
}) => {
  await page.route("**/*.wasm", (route) => route.fulfill({ body: "<html>" }));
  await visit(page, front.url);
  await expect(page.getByRole("status")).toContainText("reloaded");
  await page.unrouteAll();
  await ask(page, "Hi", "Re: Hi");
  await page.route("**/widget-panel*", (route) => route.abort());
  await page.reload();
  await expect(button(page, "Open chat")).toBeVisible();
  await page.unrouteAll();
  await page.evaluate(() => sessionStorage.clear());
  await page.reload();
  await withChat(page, (chat) => Object.assign(chat, { token: () => Promise.reject(new Error("No token.")) }));
  await openChat(page);
  await expect(page.getByRole("status")).toContainText("cannot reach");
  await expect(messages(page)).toHaveCount(0);
});

test("an idle widget leaves the page its back/forward cache, and catches up", async ({ playwright, front }) => {
  const browser = await playwright.chromium.launch({
    executablePath: process.env.CHROMIUM,
    args: ["--disable-background-networking"],
    ignoreDefaultArgs: ["--disable-back-forward-cache"],
  });
  const page = await browser.newPage();
  await ask(await visit(page, front.url), "Hi", "Re: Hi");
  await page.evaluate(async () => {
    // It is idle once its database is.
    const { untilFiled } = await import("/tests/helpers/indexeddb.mjs");
    for (const { name } of await indexedDB.databases()) await untilFiled(name);
    const log = document.querySelector("threadkeep-chat").shadowRoot.querySelector('[role="log"]');
    addEventListener("pageshow", ({ persisted }) => {
      const before = log.textContent;
      new MutationObserver(
        () => log.textContent.includes("Re: Later") && console.log(`restored ${persisted} from "${before}"`),
      ).observe(log, { childList: true, subtree: true });
    });
  });
  await page.getByRole("link", { name: "Next" }).click();
  await ask(page, "Later", "Re: Later");
  // Playwright loses track of a page that comes out of the cache, so the protocol is used as it is.
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Runtime.enable");
  const said = [];
  devtools.on("Runtime.consoleAPICalled", ({ args }) => said.push(args[0].value));
  await devtools.send("Runtime.evaluate", { expression: "history.back()" });
  await expect.poll(() => said[0]).toBe('restored true from ""');
  await browser.close();
});

for (const [colorScheme, width] of [
  ["light", 1200],
  ["dark", 375],
])
  test(`axe finds nothing in any state, ${colorScheme} at ${width} px`, async ({ page, context, demo }) => {
    await page.emulateMedia({ colorScheme, reducedMotion: "reduce" });
    await page.setViewportSize({ width, height: 720 });
    await page.addInitScript(axe.source);
    const check = async (state) => {
      const found = await withChat(page, async (chat) => (await axe.run(chat)).violations);
      expect(
        found.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`)),
        state,
      ).toEqual([]);
    };
    const reply = (text) => page.route(/action=model/, (route) => route.fulfill(text), { times: 2 });
    await page.goto(demo.url);
    await check("closed");
    await openChat(page);
    await button(page, "Where is my order?").waitFor();
    await check("empty");
    for (const [text, answer] of [
      ["What do you sell?", /found/],
      ["Where is my order?", /12346/],
      ["How much is shipping?", /free/],
      ["Cancel ORD-12345", /Refund/],
    ]) {
      await ask(page, text, answer);
      await check(text);
    }
    await button(page, "Confirm").click();
    await expect(messages(page).last()).toContainText("RF-1001");
    await reply({ body: streamOf("# Title\n\n> Quote\n\n| A |\n|---|\n| `b` |\n\n```\ncode\n```") });
    await ask(page, "Markdown", /code/);
    await check("Markdown");
    await page.route(/action=model/, (route) => route.fulfill({ status: 424 }), { times: 1 });
    await say(page, "Fail");
    await button(page, "Retry").waitFor();
    await check("failed");
    await page.route(/action=model/, () => {}, { times: 1 });
    await button(page, "Retry").click();
    await page.getByText("Thinking…").waitFor();
    await check("working");
    await button(page, "Stop").click();
    await context.setOffline(true);
    await say(page, "Thanks");
    await page.getByText("You seem to be offline").waitFor();
    await check("offline");
    await button(page, "Close chat").click();
    await context.setOffline(false);
    await expect(page.locator('[part="badge"]')).toBeVisible();
    await check("unread");
    await openChat(page);
    await button(page, "Conversations").click();
    await check("list");
    await button(page, "Forget everything").click();
    await check("forget");
    await context.addCookies([{ name: "customer", value: "guest", url: demo.url }]);
    await page.reload();
    await button(page, "Where is my order?").click();
    await page.getByLabel("Order number").waitFor();
    await check("lookup");
    await button(page, "Talk to a person").click();
    await check("hand-off");
  });
