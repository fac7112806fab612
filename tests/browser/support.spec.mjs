// The support agent, on the demo shop.
import { readFileSync } from "node:fs";
import { gate } from "../conformance/helper.mjs";
import {
  ask,
  button,
  call,
  expectTranscript,
  input,
  messages,
  openChat,
  say,
  stored,
  visit,
} from "../helpers/chat.mjs";
import { expect, test } from "./fixtures.mjs";

test.beforeEach(({ isQuiet: _ }) => {});

const CANCEL = "Cancel ORD-12345";
const CARD = /^Cancel these items in order ORD-12345\?1 × Ridge Backpack2 × Enamel Camp MugRefund\$164\.00/;
const DONE = /are cancelled.*Reference: RF-1001/;
const ONE_WRITE = [{ action: "cancel", order: "ORD-12345" }];

test("products and help articles come with cards and links", async ({ page, demo }) => {
  await visit(page, demo.url);
  await ask(page, "Do you sell tents?", /Hollow Two Tent, \$289\.00/);
  await page.getByRole("log").getByRole("link", { name: "Hollow Two Tent" }).click();
  await expect(page).toHaveURL(/products\/tent$/);
  await ask(page, "What is your return policy?", /within 30 days/);
  await expect(page.locator('[part="sources"]').getByRole("link")).toHaveAttribute("href", `${demo.url}/help/returns`);
});

test("an order is found with no number, or however its number is typed", async ({ page, demo }) => {
  await visit(page, demo.url);
  await button(page, "Where is my order?").click();
  await expect(page.locator('[part="card"]')).toHaveText([/ORD-12345 being packed/, /ORD-12346 delivered.*Parcelway/]);
  for (const typed of ["ord-12345", "#12345", "ＯＲＤ－１２３４５"])
    await ask(page, typed, /^Your order ORD-12345 is being packed/);
});

test("some items are cancelled, a return is declined and then made, and a refusal is the shop's", async ({
  page,
  demo,
}) => {
  await visit(page, demo.url);
  await ask(page, "Cancel one mug in ORD-12345", /\?1 × Enamel Camp MugRefund\$18\.00/);
  await button(page, "Confirm").click();
  await expect(messages(page).last()).toHaveText(DONE);
  await ask(page, "I want to return my order", /Return these items from order ORD-12346/);
  await button(page, "Decline").click();
  await expect(messages(page).last()).toContainText("You declined");
  await ask(page, "Return ORD-12346", /Refund\$54\.00/);
  await button(page, "Confirm").click();
  await expect(messages(page).last()).toContainText("RF-1002");
  await ask(page, "Return ORD-12345", /Only a delivered order can be returned/);
  await button(page, "Conversations").click();
  await button(page, "New conversation").click();
  await ask(page, "Please return ORD-12346", /not done again.*1 × Ember Lantern.*RF-1002/);
  await ask(page, "What did we talk about earlier?", /ORD-12345 and ORD-12346/);
  expect(await demo.ledger()).toEqual([...ONE_WRITE, { action: "return", order: "ORD-12346" }]);
});

test("a bare number continues the task in hand", async ({ page, context, demo }) => {
  await context.addCookies([{ name: "customer", value: "bo", url: demo.url }]);
  await visit(page, demo.url);
  await ask(page, "I need to cancel an order", /ORD-99997 or ORD-99998/);
  await ask(page, "ORD-99998", /Cancel these items in order ORD-99998/);
});

for (const [lang, confirm, turns] of [
  [
    "ja",
    "確定する",
    [
      ["テントはありますか", /見つかりました.*Hollow Two Tent/s],
      ["送料はいくらですか", /送料は「無料」です/],
      ["注文ＯＲＤ－１２３４５はどこですか", /ORD-12345 は発送準備中です/],
      ["ORD-12345をキャンセルしたい", /キャンセルしますか.*返金額/, /キャンセルが完了しました/],
      ["ORD-12346を返品したい", /返品しますか/, /返品を受け付けました/],
    ],
  ],
  [
    "vi",
    "Xác nhận",
    [
      ["Có bán lều không?", /tìm thấy.*Hollow Two Tent/s],
      ["Phí giao hàng là bao nhiêu?", /miễn phí/],
      ["Đơn #12345 đang ở đâu?", /ORD-12345 của bạn đang đóng gói/],
      ["Tôi muốn hủy đơn ord-12345".normalize("NFD"), /Hủy các sản phẩm.*164,00/, /đã hoàn tất/],
      ["Tôi muốn trả đơn ORD-12346", /Trả lại/, /đã được ghi nhận/],
    ],
  ],
])
  test(`each intent in the page's language: ${lang}`, async ({ page, demo }) => {
    await visit(page, `${demo.url}/?lang=${lang}`);
    for (const [question, reply, result] of turns) {
      await ask(page, question, reply);
      if (!result) continue;
      await button(page, confirm).click();
      await expect(messages(page).last()).toHaveText(result);
    }
    expect((await demo.ledger()).map(({ action }) => action)).toEqual(["cancel", "return"]);
  });

test("a reload at every request of a cancellation, before and after the server has it, leaves one write", async ({
  page,
  demo,
}) => {
  const tries = new Map();
  let reloads = 0;
  await page.route(/action=(model|tool|confirm)/, async (route) => {
    const body = JSON.stringify(route.request().postDataJSON().request);
    tries.set(body, (tries.get(body) ?? 0) + 1);
    if (tries.get(body) > 2) return route.continue();
    if (tries.get(body) === 2) await route.fetch({ headers: { ...route.request().headers(), origin: demo.url } });
    reloads++;
    await page.reload();
  });
  await visit(page, demo.url);
  await say(page, CANCEL);
  await expectTranscript(page, [CANCEL, CARD]);
  await page.reload();
  await button(page, "Confirm").click();
  await expectTranscript(page, [CANCEL, /You confirmed/, DONE]);
  await page.reload();
  await expectTranscript(page, [CANCEL, /You confirmed/, DONE]);
  expect([reloads, await demo.ledger(), await demo.modelCalls()]).toEqual([8, ONE_WRITE, 2]);
});

test("a double click in each of two tabs, and a lost response, leave one write", async ({ context, demo }) => {
  let isLost = false;
  await context.route(/action=confirm/, async (route) => {
    if (isLost) return route.continue();
    isLost = true;
    await route.fetch({ headers: { ...route.request().headers(), origin: demo.url } });
    await route.abort();
  });
  const tabs = [await visit(await context.newPage(), demo.url), await visit(await context.newPage(), demo.url)];
  await say(tabs[0], CANCEL);
  const buttons = await Promise.all(tabs.map((tab) => button(tab, "Confirm").elementHandle()));
  await Promise.all(buttons.map((each) => each.evaluate((confirm) => [confirm.click(), confirm.click()])));
  for (const tab of tabs) await expectTranscript(tab, [CANCEL, /You confirmed/, DONE]);
  expect([isLost, await demo.ledger()]).toEqual([true, ONE_WRITE]);
});

test("typing past a card closes it, writes nothing, and is answered", async ({ page, demo }) => {
  await visit(page, demo.url);
  await ask(page, CANCEL, CARD);
  await say(page, "Thanks");
  await expectTranscript(page, [CANCEL, /Closed without an answer/, "Thanks", /You're welcome/]);
  await expect(button(page, "Confirm")).toHaveCount(0);
  expect(await demo.ledger()).toEqual([]);
});

test("after a sign-out nothing of the customer is left, in any tab, and the next sees nothing", async ({
  page,
  context,
  demo,
}) => {
  await ask(await visit(page, demo.url), "Where is ORD-12346?", /delivered/);
  const other = await visit(await context.newPage(), demo.url);
  await expect(messages(other)).toHaveCount(2);
  await input(other).fill("A private draft");
  await button(page, "Sign out").click();
  await button(page, "Sign in as Bo").waitFor();
  await expect(messages(other)).toHaveCount(0);
  await expect(input(other)).toHaveValue("");
  const { text, rows } = await stored(page);
  expect([text.match(/12346|private/), rows]).toEqual([null, 0]);
  await button(page, "Sign in as Bo").click();
  await page.getByText("Hello, Bo").waitFor();
  await openChat(page);
  await ask(page, "What did we talk about earlier?", /^I can help/);
  await expect(messages(page)).toHaveCount(2);
});

test("a change of customer with no sign-out is noticed on focus, and a message is never sent as the other", async ({
  page,
  context,
  demo,
}) => {
  const become = (value) => context.addCookies([{ name: "customer", value, url: demo.url }]);
  await ask(await visit(page, demo.url), "Where is ORD-12346?", /delivered/);
  await input(page).fill("A private draft");
  await become("bo");
  await page.evaluate(() => dispatchEvent(new Event("focus")));
  await expect(messages(page)).toHaveCount(0);
  await expect(input(page)).toHaveValue("");
  await button(page, "Where is my order?").waitFor();
  await become("ana");
  await say(page, "Where is ORD-99999?");
  await expectTranscript(page, ["Where is ORD-12346?", /delivered/]);
  await expect(input(page)).toHaveValue("A private draft");
  expect(await demo.modelCalls()).toBe(3);
  await become("bo");
  await page.reload();
  await expectTranscript(page, ["Where is ORD-99999?", /ORD-99999 is shipped/]);
});

test("forgetting leaves no thread, memory, waiting message or draft", async ({ page, demo }) => {
  await ask(await visit(page, demo.url), "Where is ORD-12346?", /delivered/);
  await page.route(/action=model/, () => {});
  for (const text of ["First secret", "Second secret"]) await say(page, text);
  await expect(messages(page)).toHaveCount(4);
  await input(page).fill("A secret draft, with 4242 4242 4242 4242");
  expect((await stored(page)).text).toMatch(/secret draft, with •••• •••• •••• 4242.*Second secret/s);
  await button(page, "Conversations").click();
  await button(page, "Forget everything").click();
  await button(page, "Yes, delete").click();
  await expect(input(page)).toBeFocused();
  await expect(input(page)).toHaveValue("");
  const { text, rows } = await stored(page);
  expect([text.match(/12346|secret/), rows, await messages(page).count()]).toEqual([null, 0, 0]);
});

test("a guest finds an order by its form, is handed off to cancel it, and carries on after signing in", async ({
  page,
  context,
  demo,
}) => {
  await context.addCookies([{ name: "customer", value: "guest", url: demo.url }]);
  await ask(await visit(page, demo.url), "Where is ORD-12345?", /not signed in/);
  await page.getByLabel("Order number").fill("＃１２３４５");
  await page.getByLabel("E-mail address").fill("bo@example.com");
  await button(page, "Find order").click();
  await expect(page.getByRole("alert")).toContainText("found no order");
  await page.getByLabel("E-mail address").fill("Ana@Example.com ");
  await button(page, "Find order").click();
  await expect(messages(page).last()).toHaveText(/^ORD-12345 being packed/);
  await ask(page, CANCEL, /A member of our team/);
  await page.locator(".offers").getByRole("button", { name: "Talk to a person" }).click();
  await page.getByLabel("E-mail address").fill("ana@example.com");
  await button(page, "Contact the team").dblclick();
  await expect(messages(page).last()).toContainText("Reference: T-1001");
  expect([await demo.ledger(), (await stored(page)).text.match(/@example/i)]).toEqual([
    [{ action: "handoff", order: null }],
    null,
  ]);

  const elsewhere = await context.newPage();
  await button(page, "Sign in as Ana").click();
  await page.getByText("Hello, Ana").waitFor();
  await expect(messages(page)).toHaveCount(6);
  await context.addCookies([{ name: "customer", value: "guest", url: demo.url }]);
  await button(await visit(elsewhere, demo.url), "Where is my order?").waitFor();
});

test("a guest's conversation does not follow after 30 minutes, or into another tab", async ({
  page,
  context,
  demo,
}) => {
  await context.addCookies([{ name: "customer", value: "guest", url: demo.url }]);
  await ask(await visit(page, demo.url), "Thanks", /welcome/);
  await page.goto(`${demo.url}/demo/stats`);
  await context.clearCookies();
  await button(await visit(await context.newPage(), demo.url), "Where is my order?").waitFor();
  await page.clock.setSystemTime(Date.now() + 31 * 60_000);
  await page.goto(demo.url);
  await button(page, "Where is my order?").waitFor();
  await expect(messages(page)).toHaveCount(0);
});

test("the inspector follows the widget, shows its pause, and answers it", async ({ page, demo }) => {
  await page.setViewportSize({ width: 1500, height: 900 });
  await page.goto(`${demo.url}/inspector`);
  await call(page, "send", CANCEL);
  const inspector = page.locator("threadkeep-inspector");
  await expect(inspector).toContainText("$164.00");
  await inspector.getByRole("textbox").fill("true");
  await inspector.getByRole("button", { name: /^(Answer|Resume|Send)/ }).click();
  await expectTranscript(page, [CANCEL, /You confirmed/, DONE]);
  expect(await demo.ledger()).toEqual(ONE_WRITE);
});

test("in a single-page shop, the next customer opens the chat and is never shown the last one's", async ({
  page,
  context,
  demo,
}) => {
  await ask(await visit(page, demo.url), "Where is ORD-12346?", /delivered/);
  await input(page).fill("A private draft");
  await button(page, "Close chat").click();
  await context.addCookies([{ name: "customer", value: "bo", url: demo.url }]);
  const answered = gate();
  await page.route(/action=session/, (route) => answered.then(() => route.continue()));
  await openChat(page);
  await expect(input(page)).toBeFocused();
  expect([await messages(page).count(), await input(page).inputValue()]).toEqual([0, ""]);
  await say(page, "Where is ORD-99999?");
  answered.open();
  await expectTranscript(page, ["Where is ORD-99999?", /is shipped/]);

  await context.addCookies([{ name: "customer", value: "guest", url: demo.url }]);
  await page.getByRole("heading", { level: 1 }).click();
  await input(page).click();
  await expect(page.getByRole("status")).toContainText("You are signed out");
  await context.clearCookies();
  await call(page, "refresh");
  await expectTranscript(page, ["Where is ORD-12346?", /delivered/]);
  await expect(input(page)).toHaveValue("A private draft");
});

test("a sign-out erases what the customer wrote as a guest, though they never reopened the chat", async ({
  page,
  context,
  demo,
}) => {
  await context.addCookies([{ name: "customer", value: "guest", url: demo.url }]);
  await ask(await visit(page, demo.url), "Thanks for the secret", /welcome/);
  await input(page).fill("A secret draft");
  await button(page, "Close chat").click();
  await button(page, "Sign in as Ana").click();
  await button(page, "Sign out").click();
  await button(page, "Sign in as Bo").waitFor();
  const { text, rows } = await stored(page);
  expect([text.match(/secret/), rows]).toEqual([null, 0]);
});

test("conversations, a cut-off turn, an outbox and a draft that were stored in format 1 open whole", async ({
  page,
  demo,
}) => {
  const fixture = readFileSync("tests/fixtures/format-1/widget.json", "utf8").replaceAll("ORIGIN", demo.url);
  await page.goto(`${demo.url}/demo/stats`);
  await page.route("**/indexeddb.mjs", (route) => route.fulfill({ path: "tests/helpers/indexeddb.mjs" }));
  await page.evaluate(async (text) => {
    const { parseFixture, restoreDatabase } = await import("/indexeddb.mjs");
    const stored = parseFixture(text);
    Object.assign(localStorage, stored.localStorage);
    for (const [name, stores] of Object.entries(stored.databases)) await restoreDatabase(name, 1, stores);
  }, fixture);
  // The demo's conversations expire after 30 days.
  await page.clock.setSystemTime(new Date("2027-01-05"));
  await visit(page, demo.url);
  await expectTranscript(page, ["Where is ORD-12346?", /was delivered/, "Thanks", /welcome/]);
  await expect(input(page)).toHaveValue("A draft");
  await button(page, "Conversations").click();
  await page.getByRole("button", { name: /^Do you sell tents/ }).click();
  await expectTranscript(page, ["Do you sell tents?", /Hollow Two Tent/, CANCEL, /You confirmed/, DONE]);
});
