import { gate } from "../conformance/helper.mjs";
import { expectTranscript, messages, openChat, say, writing } from "../helpers/chat.mjs";
import { startDemo } from "../helpers/demo.mjs";
import { chunk, startProvider, streamOf } from "../helpers/provider.mjs";
import { expect, test } from "./fixtures.mjs";

const QUESTION = "Where is my order ORD-12345?";
const ANSWER = /^Your order ORD-12345 is being packed, and should reach you by .*Enamel Camp Mug\.$/;

/** The demo on a model that the test controls. `answer` is asked for everything but the intent. */
async function withModel(answer, work) {
  const provider = await startProvider((body, response) =>
    body.tools ? answer(body, response) : streamOf("general_inquiry"),
  );
  const demo = await startDemo({
    LLM_BASE_URL: provider.baseUrl,
    LLM_API_KEY: "sk-never-in-a-page",
    LLM_MODEL: "scripted",
  });
  await work(demo, provider).finally(() => [demo.stop(), provider.stop()]);
}

test("an order's answer comes from the shop, and stays through a reload, another page and a kill", async ({
  profile,
  demo,
}) => {
  let page = await profile.open(demo.url);
  await expect(page.getByText("rule-based demo model")).toBeVisible();
  await openChat(page);
  await say(page, QUESTION);
  await expectTranscript(page, [QUESTION, ANSWER]);
  await page.reload();
  await expectTranscript(page, [QUESTION, ANSWER]);
  await page.getByRole("link", { name: "Orders" }).click();
  await expectTranscript(page, [QUESTION, ANSWER]);
  await profile.kill();
  page = await profile.open(demo.url);
  await openChat(page);
  await expectTranscript(page, [QUESTION, ANSWER]);
  expect(await demo.modelCalls()).toBe(3);
});

test("a reload in mid-reply ends with exactly one whole reply, at no extra call", async ({ page }) => {
  const rest = gate();
  const answer = (_, response) =>
    response.write(chunk({ content: "The first half, " })) && rest.then(() => streamOf("and the second."));
  await withModel(answer, async (demo, provider) => {
    const received = [];
    page.on("response", (response) =>
      received.push(
        response.text().then(
          (text) => text + JSON.stringify(response.headers()),
          () => "",
        ),
      ),
    );
    await page.goto(demo.url);
    await openChat(page);
    await say(page, "Hello");
    await expect(writing(page)).toHaveText("The first half,");
    await page.reload();
    await expect(writing(page)).toHaveText("The first half,");
    rest.open();
    await expectTranscript(page, ["Hello", "The first half, and the second."]);
    expect(provider.requests.map(({ headers }) => headers.authorization)).toEqual(
      Array(2).fill("Bearer sk-never-in-a-page"),
    );
    await page.close();
    expect((await Promise.all(received)).join()).not.toContain("sk-never");
  });
});

test("a reply is finished behind a closed panel", async ({ page, demo }) => {
  await page.goto(demo.url);
  await openChat(page);
  await page.route("**/support?action=model", () => {});
  await say(page, QUESTION);
  await expect(messages(page)).toHaveCount(1);
  await page.keyboard.press("Escape");
  await expect(page.getByRole("button", { name: "Open chat" })).toBeFocused();
  await page.unrouteAll({ behavior: "ignoreErrors" });
  await page.goto(`${demo.url}/products/tent`);
  await expect.poll(demo.modelCalls).toBe(3);
});

test("with the model unreachable, the question is kept and Retry works", async ({ page }) => {
  let isUp = false;
  await withModel(
    (_, response) => (isUp ? streamOf("Back again.") : void response.destroy()),
    async (demo) => {
      await page.goto(demo.url);
      await openChat(page);
      await say(page, "Hello");
      await expect(page.getByRole("alert")).toContainText("could not answer");
      await page.reload();
      await expect(page.getByRole("alert")).toContainText("could not answer");
      isUp = true;
      await page.getByRole("button", { name: "Retry" }).click();
      await expectTranscript(page, ["Hello", "Back again."]);
      await expect(page.getByRole("alert")).toBeHidden();
    },
  );
});

test("two tabs share a thread, and two threads never mix", async ({ context, demo }) => {
  const [one, two, apart] = [await context.newPage(), await context.newPage(), await context.newPage()];
  for (const page of [one, two, apart]) await page.goto(demo.url);
  await apart.locator("threadkeep-chat").evaluate((chat) => chat.setAttribute("thread", "gifts"));
  for (const page of [one, two, apart]) await openChat(page);
  await Promise.all([say(one, QUESTION), say(apart, "Do you sell tents?")]);
  await expectTranscript(apart, ["Do you sell tents?", /Hollow Two Tent, \$289\.00/]);
  for (const page of [one, two]) await expectTranscript(page, [QUESTION, ANSWER]);
});

test("messages typed during a reply wait their turn, as text, and another's order stays hidden", async ({
  page,
  demo,
}) => {
  await page.goto(demo.url);
  await openChat(page);
  for (const text of ["Where is ＯＲＤ－９９９９９?", "<img src=x> thanks"]) await say(page, text);
  await expectTranscript(page, [
    "Where is ＯＲＤ－９９９９９?",
    /couldn't find an order ORD-99999/,
    "<img src=x> thanks",
    /You're welcome/,
  ]);
});

test("a visitor who does not chat loads only the launcher, and has nothing stored", async ({ page, demo }) => {
  const loaded = [];
  page.on("request", (request) => loaded.push(request.url()));
  await page.goto(demo.url, { waitUntil: "networkidle" });
  expect(loaded.filter((url) => /wasm|panel|support/.test(url))).toEqual([]);
  expect(
    await page.evaluate(async () => [await indexedDB.databases(), localStorage.length, sessionStorage.length]),
  ).toEqual([[], 0, 0]);
});
