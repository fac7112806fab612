// The widget in a shopper's hands, on a page with a strict policy.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { gate } from "../conformance/helper.mjs";
import { ask, button, expectTranscript, input, messages, openChat, say, visit, writing } from "../helpers/chat.mjs";
import { chunk, streamOf } from "../helpers/provider.mjs";
import { expect, test } from "./fixtures.mjs";

test.beforeEach(({ isQuiet: _ }) => {});

const scroller = (page) => page.getByRole("group", { name: "Chat history" });

/** The next reply is written by the test: `write` adds to it, and `end` finishes it. */
function byHand(front) {
  const [started, usual] = [gate(), front.answer];
  const reply = {
    write: (content) => started.then(() => reply.response.write(chunk({ content }))),
    end: (text) => started.then(() => reply.response.end(streamOf(text))),
  };
  front.answer = (_, response) => {
    [front.answer, reply.response] = [usual, response];
    started.open();
  };
  return reply;
}

test("Markdown becomes lists, tables, links and code, and 「無料」 is bold", async ({ page, front }) => {
  front.answer = () =>
    streamOf(
      "送料は**「無料」**です &amp; 5 < 6\n\n3. One\n4. [Two](/two?a=1&amp;b=2)\n\n| Size | Price |\n|---|--:|\n| S | 5 |\n\n```\n<b> &amp;\n```",
    );
  await ask(await visit(page, front.url), "**Hi**", /^送料は「無料」です & 5 < 6/);
  const reply = messages(page).last();
  await expect(reply.locator("strong")).toHaveText("「無料」");
  await expect(reply.locator('ol[start="3"] li a')).toHaveAttribute("href", `${front.origin}/two?a=1&b=2`);
  await expect(reply.getByRole("cell")).toHaveText(["S", "5"]);
  await expect(reply.locator("pre")).toHaveText("<b> &amp;");
});

test("a rare character reference is decoded once its table has come, and stays as written without it", async ({
  page,
  front,
}) => {
  front.answer = () => streamOf("&euro;5 &lt; &#x41; &amp;eacute; &unknown;");
  await ask(await visit(page, front.url), "Hi", "€5 < A &eacute; &unknown;");
  await page.route("**/widget-character-entities-*", (route) => route.abort());
  await page.reload();
  await expectTranscript(page, ["Hi", "&euro;5 < A &eacute; &unknown;"]);
});

test("ranges, sizes, addresses and Japanese after a URL read as they were written", async ({ page, front }) => {
  const plain = "3~5日、離島は7~10日、20*30*40 cm";
  front.answer = () => streamOf(`${plain} ~~old~~ *new* [Call us](tel:0312) ${front.origin}/helpをご覧ください<br>End`);
  await ask(
    await visit(page, front.url),
    "Hi",
    `${plain} old new Call us (0312) ${front.origin}/helpをご覧ください End`,
  );
  await expect(messages(page).last().locator("del, em, a")).toHaveText(["old", "new", `${front.origin}/help`]);
});

test("HTML stays text, and nothing leads to a host that the shop did not allow", async ({ page, front }) => {
  const tracking = "https://carrier.example/track?id=1";
  front.shop.order("A1").tracking = { carrier: "Post", code: "1", url: tracking };
  const { host } = new URL(front.origin);
  const targets = [
    "javascript:alert(1)",
    "JaVaScRiPt&#58;alert(1)",
    "data:text/html,x",
    "//evil.example",
    "/\\evil.example",
    `https://${host}@evil.example`,
    `http://${host}.evil.example`,
    "https://carrier.example/track?id=SECRET",
    "mailto:a@evil.example",
  ];
  const text = [
    "<img src=x onerror=alert(1)><script>alert(1)</script>",
    ...targets.map((target) => `[link](${target}) ![image](${target})`),
    "https://evil.example <https://evil.example> www.evil.example [defined][1] ![defined][1]\n\n[1]: https://evil.example",
    `[tracking](${tracking}) [help](https://help.example/a)`,
    `${">".repeat(40)} End`,
  ].join("\n\n");
  front.answer = ({ messages }) =>
    messages.at(-1).role === "tool" ? streamOf(text) : streamOf("", [["get_order", { number: "A1" }]]);
  await page.goto(front.url);
  await page.locator("threadkeep-chat").evaluate((chat) => chat.setAttribute("hosts", "help.example"));
  await openChat(page);
  await ask(page, "Hi", /^<img src=x onerror=alert\(1\)><script>.*End$/s);
  const leads = await messages(page)
    .last()
    .locator("a, img, script")
    .evaluateAll((all) => all.map((each) => each.href ?? each.outerHTML));
  expect(leads).toEqual([tracking, "https://help.example/a"]);
  front.answer = () => streamOf(`${"> ".repeat(9000)}Deep`);
  await ask(page, "Again", /Deep$/);
});

test("a stopped reply stays, marked, does not restart, and ends at the provider", async ({ page, front }) => {
  const reply = byHand(front);
  await say(await visit(page, front.url), "Hi");
  await reply.write("The first half");
  await expect(writing(page)).toHaveText("The first half");
  await Promise.all([once(reply.response, "close"), button(page, "Stop").click()]);
  await page.reload();
  await expectTranscript(page, ["Hi", "The first half"]);
  await expect(page.getByRole("log")).toContainText("Stopped");
  await ask(page, "Next", "Re: Next");
  expect(front.requests.length).toBe(4);
});

test("a second tab shows the reply in progress, and can stop it", async ({ page, context, front }) => {
  const reply = byHand(front);
  await say(await visit(page, front.url), "Hi");
  await reply.write("One, ");
  await expect(writing(page)).toHaveText("One,");
  const other = await visit(await context.newPage(), front.url);
  await expect(writing(other)).toHaveText("One,");
  await reply.write("two");
  await expect(writing(other)).toHaveText("One, two");
  await button(other, "Stop").click();
  for (const tab of [page, other]) await expectTranscript(tab, ["Hi", "One, two"]);
  expect(front.requests.length).toBe(2);
});

test("a message sent offline waits through a reload, and goes once", async ({ page, front }) => {
  await ask(await visit(page, front.url), "Hi", "Re: Hi");
  await page.route("**/support*", (route) => route.abort("internetdisconnected"));
  await say(page, "Offline");
  for (const _ of [1, 2]) {
    await expect(page.getByRole("status")).toContainText("offline");
    await expect(page.getByRole("log")).toHaveText(/Offline\s*Not sent yet$/);
    await page.reload();
  }
  await page.unrouteAll();
  await expectTranscript(page, ["Hi", "Re: Hi", "Offline", "Re: Offline"]);
  await expect(page.getByRole("status")).toBeHidden();
  expect(front.requests.length).toBe(4);
});

test("with no word from the server, a new tab shows nothing and keeps what is typed", async ({
  page,
  context,
  front,
}) => {
  await ask(await visit(page, front.url), "Hi", "Re: Hi");
  await context.route("**/support*", (route) => route.abort());
  const other = await visit(await context.newPage(), front.url);
  await say(other, "Still here?");
  await expect(other.getByRole("status")).toContainText("cannot reach the shop");
  await expect(input(other)).toHaveValue("Still here?");
  await expect(messages(other)).toHaveCount(0);
  await context.unrouteAll();
  await input(other).press("Enter");
  await expectTranscript(other, ["Hi", "Re: Hi", "Still here?", "Re: Still here?"]);
});

test("a page from an older release is asked to reload, and loses nothing", async ({ page, front }) => {
  await ask(await visit(page, front.url), "Hi", "Re: Hi");
  await page.route("**/support*", (route) =>
    route.continue({ postData: { ...route.request().postDataJSON(), release: 0 } }),
  );
  await say(page, "Later");
  await expect(page.getByRole("status")).toContainText("reloaded");
  await page.unrouteAll({ behavior: "ignoreErrors" });
  await page.reload();
  await expectTranscript(page, ["Hi", "Re: Hi", "Later", "Re: Later"]);
});

test("a failure is told in the shopper's language, with its reference, Retry and a person", async ({ page, front }) => {
  front.answer = (_, response) => void response.writeHead(429, { "retry-after": "60" }).end();
  await say(await visit(page, front.url), "Hi");
  await expect(page.getByRole("alert")).toContainText("too many requests");
  front.answer = (_, response) => void response.writeHead(401).end();
  await say(page, "注文はどこですか");
  await expect(page.getByRole("alert")).toContainText("申し訳ありません");
  await expect(page.getByRole("alert")).toContainText(
    front.events.findLast(({ type }) => type === "failure").reference,
  );
  await expect(page.getByRole("alert").getByRole("button")).toHaveText(["担当者に相談する", "再試行"]);
});

test("the Enter that confirms a composition sends nothing, in Safari's order too", async ({ page, front }) => {
  await input(await visit(page, front.url)).fill("にほん");
  await input(page).evaluate((box) => {
    const enter = (more) => box.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter", bubbles: true, ...more }));
    box.dispatchEvent(new CompositionEvent("compositionstart"));
    enter({ isComposing: true });
    box.dispatchEvent(new CompositionEvent("compositionend"));
    enter({ keyCode: 229 });
  });
  await input(page).press("Shift+Enter");
  await expect(input(page)).toHaveValue("にほん\n");
  await say(page, "x".repeat(4001));
  await expect(page.getByRole("status")).toContainText("too long");
  await expect(input(page)).toHaveValue("x".repeat(4001));
  await expect(messages(page)).toHaveCount(0);
});

test("the view stays put if the shopper scrolls up, with a way back down", async ({ page, front }) => {
  const reply = byHand(front);
  await say(await visit(page, front.url), "Hi");
  await reply.write("A line\n\n".repeat(60));
  await expect(writing(page).locator("p").nth(59)).toBeInViewport();
  await scroller(page).evaluate((box) => box.scrollTo(0, 300));
  await reply.write("More\n\n".repeat(20));
  await reply.end("The end");
  await expect(messages(page).last()).toContainText("The end");
  expect(await scroller(page).evaluate((box) => box.scrollTop)).toBe(300);
  await button(page, "Go to the latest").click();
  await expect(messages(page).last().getByText("The end")).toBeInViewport();
});

test("after summaries, a long conversation scrolls back to its first message, in few elements", async ({
  page,
  front,
}) => {
  await visit(page, front.url);
  await page.locator("threadkeep-chat").evaluate(async (chat) => {
    for (let count = 0; count < 100; count++) await chat.send(`Message ${count}`);
  });
  await expect(messages(page).last()).toHaveText("Re: Message 99", { timeout: 100_000 });
  expect(JSON.stringify(front.requests.at(-1).body)).not.toContain("Message 0");
  await page.reload();
  await expect(messages(page).last()).toBeInViewport();
  const seen = await scroller(page).evaluate(async (box) => {
    const [texts, view] = [new Set(), box.getBoundingClientRect()];
    let elements = 0;
    for (let isAtStart = false; !isAtStart; box.scrollBy(0, -300)) {
      await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
      isAtStart = box.scrollTop === 0;
      elements = Math.max(elements, box.getRootNode().querySelectorAll("*").length);
      for (const article of [...box.querySelectorAll('[role="article"]')].reverse()) {
        const { top, bottom } = article.getBoundingClientRect();
        if (bottom > view.top && top < view.bottom) texts.add(article.textContent);
      }
    }
    return { texts: [...texts].reverse(), elements };
  });
  expect(seen.texts).toEqual(
    Array.from({ length: 100 }, (_, count) => [`Message ${count}`, `Re: Message ${count}`]).flat(),
  );
  expect(seen.elements).toBeLessThan(1000);
  await scroller(page).evaluate((box) => box.scrollTo(0, box.scrollHeight));
  await expect(messages(page).last()).toHaveText("Re: Message 99");
  await scroller(page).evaluate((box) => box.scrollTo(0, 0));
  await expect(messages(page).first()).toHaveText("Message 0");
});

test("the open panel, the draft and the unread count survive navigation", async ({ page, front }) => {
  const [reply, badge] = [byHand(front), page.locator('[part="badge"]')];
  await say(await visit(page, front.url), "Hi");
  await expect(messages(page)).toHaveCount(1);
  await input(page).fill("Half a thought");
  await page.getByRole("link", { name: "Next" }).click();
  await expect(input(page)).toHaveValue("Half a thought");
  await expect(input(page)).not.toBeFocused();
  await button(page, "Close chat").click();
  await reply.end("Hello");
  await expect(badge).toHaveText("1");
  await page.reload();
  await expect(badge).toHaveText("1");
  await openChat(page);
  await expectTranscript(page, ["Hi", "Hello"]);
  await button(page, "Close chat").click();
  await expect(badge).toBeHidden();
});

test("conversations can be started, switched, downloaded and deleted", async ({ page, front }) => {
  const list = () => button(page, "Conversations").click();
  await ask(await visit(page, front.url), "First", "Re: First");
  await list();
  await button(page, "New conversation").click();
  await ask(page, "日本語", "Re: 日本語");
  await list();
  await expect(page.locator(".entry b")).toHaveText(["日本語", "First"]);
  const [download] = await Promise.all([page.waitForEvent("download"), button(page, "Download transcript").click()]);
  expect(readFileSync(await download.path(), "utf8")).toBe("You:\n日本語\n\nAssistant:\nRe: 日本語\n");
  await button(page, "Delete: 日本語").click();
  await button(page, "Yes, delete").click();
  await expect(page.locator(".entry b")).toHaveText(["First"]);
  await page.locator(".entry").click();
  await expectTranscript(page, ["First", "Re: First"]);
  await page.reload();
  await expectTranscript(page, ["First", "Re: First"]);
});

test("a reply can be copied and rated", async ({ page, context, front }) => {
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  await ask(await visit(page, front.url), "Hi", "Re: Hi");
  await button(page, "Copy").click();
  await expect.poll(() => page.evaluate(() => navigator.clipboard.readText())).toBe("Re: Hi");
  await button(page, "Poor answer").click();
  await expect.poll(() => front.events.at(-1).rating).toBe("down");
  await page.reload();
  await expect(button(page, "Poor answer")).toHaveAttribute("aria-pressed", "true");
});

test("with storage denied altogether, the chat works from memory and says so", async ({ page, front }) => {
  await page.addInitScript(() => {
    const deny = () => {
      throw new DOMException("Access is denied.", "SecurityError");
    };
    for (const name of ["indexedDB", "localStorage", "sessionStorage"])
      Object.defineProperty(window, name, { get: deny });
  });
  await visit(page, front.url);
  for (const text of ["One", "Two"]) await ask(page, text, `Re: ${text}`);
  await expect(page.getByRole("status")).toContainText("will not be kept");
  await expect(messages(page)).toHaveCount(4);
});

test("with a real quota spent, the chat goes on, and saves once there is room", async ({ profile, front }) => {
  const page = await profile.open(front.url);
  const devtools = await profile.context.newCDPSession(page);
  await devtools.send("Storage.overrideQuotaForOrigin", { origin: front.origin, quotaSize: 1 });
  await openChat(page);
  await ask(page, "One", "Re: One");
  await expect(page.getByRole("status")).toContainText("storage is full");
  await devtools.send("Storage.overrideQuotaForOrigin", { origin: front.origin });
  await ask(page, "Two", "Re: Two");
  await expect(page.getByRole("status")).toBeHidden({ timeout: 60_000 });
  await page.reload();
  await expectTranscript(page, ["One", "Re: One", "Two", "Re: Two"]);
});

test("the keyboard alone is enough, and a reply is announced once, when it is whole", async ({ page, front }) => {
  const reply = byHand(front);
  await page.goto(front.url);
  await page.evaluate(() => addEventListener("keydown", ({ key }) => key === "H" && document.body.remove()));
  for (const key of ["Tab", "Tab", "Enter"]) await page.keyboard.press(key);
  await expect(input(page)).toBeFocused();
  await page.locator('[aria-live="polite"]').evaluate((region) => {
    window.heard = [];
    const hear = (changes) =>
      heard.push(...changes.flatMap(({ addedNodes }) => [...addedNodes].map((node) => node.textContent)));
    new MutationObserver(hear).observe(region, { childList: true, subtree: true });
  });
  await page.keyboard.type("Hi\n");
  await reply.write("**One**, ");
  await expect(writing(page)).toHaveText("One,");
  await reply.end("two.");
  await expectTranscript(page, ["Hi", "One, two."]);
  await expect(page.getByRole("log")).toHaveAttribute("aria-live", "off");
  expect(await page.evaluate(() => heard)).toEqual(["One, two."]);
  await page.keyboard.press("Escape");
  await expect(button(page, "Open chat")).toBeFocused();
});

test("on a phone the panel fills what the keyboard leaves, and holds the focus", async ({ page, front }) => {
  await page.setViewportSize({ width: 375, height: 667 });
  await visit(page, front.url);
  await expect.poll(() => page.getByRole("dialog").boundingBox()).toEqual({ x: 0, y: 0, width: 375, height: 667 });
  await page.evaluate(() => {
    Object.defineProperty(visualViewport, "height", { value: 360 });
    visualViewport.dispatchEvent(new Event("resize"));
  });
  const { y, height } = await input(page).boundingBox();
  expect(y + height).toBeLessThan(360);
  for (const _ of [1, 2]) await page.keyboard.press("Tab");
  await expect(button(page, "Conversations")).toBeFocused();
});
