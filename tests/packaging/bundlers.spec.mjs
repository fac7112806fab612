// Each tool runs with no settings of its own.
import { ask, button, expectTranscript, messages, visit } from "../helpers/chat.mjs";
import { startRedis } from "../helpers/databases.mjs";
import { chunk, streamOf } from "../helpers/provider.mjs";
import { startStorefront } from "../helpers/storefront.mjs";
import { expect, expectSavedTurns, expectTurn, ONE_TURN, TWO_TURNS, test } from "./fixtures.mjs";

const VITE = "vite@8.4.6";
const WEBPACK = "webpack@5.114.5";
const NEXT = ["next@16.5.3", "redis@6.4.0"];
const REACT = ["react@19.3.1", "react-dom@19.3.1"];
const REACT_TYPES = ["@types/react@19.3.4", "@types/react-dom@19.3.0", "typescript@7.1.2"];

const startVite = (project) => project.start(["node_modules/.bin/vite", "--host", "127.0.0.1", "--port", "0"]);

/** Makes `model` stop after the first word of its reply, until the function that this gives is called. */
function holdReply(model) {
  let release;
  const released = new Promise((resolve) => {
    release = resolve;
  });
  model.answer = async ({ tools }, response) => {
    if (!tools) return streamOf("general_inquiry");
    response.write(chunk({ role: "assistant", content: "Within " }));
    await released;
    return streamOf("30 days.");
  };
  return release;
}

test("Vite's dev server", async ({ project, page, openApp }) => {
  await project.installPacked(VITE);
  await openApp(await startVite(project));
  await expectSavedTurns(page);
});

test("Vite's build", async ({ project, page, host, openApp }) => {
  await project.installPacked(VITE);
  await project.npx("vite", "build");
  await openApp(await host(project.at("dist")));
  await expectSavedTurns(page);
});

test("webpack", async ({ project, page, host, openApp }) => {
  await project.installPacked(WEBPACK, "webpack-cli@6.0.1");
  await project.npx("webpack", "./main.js", "--mode", "production");
  project.copy("tests/packaging/app/index.html", "dist/index.html");
  await openApp(await host(project.at("dist")));
  await expectSavedTurns(page);
});

for (const bundler of ["turbopack", "webpack"]) {
  test(`the Next.js example, on ${bundler}`, async ({ project, page, model, later }) => {
    await project.installPacked(...NEXT, ...REACT);
    project.copy("examples/next");
    project.copy("tests/packaging/next", "app");
    await project.npx("next", "build", `--${bundler}`);
    const redis = await startRedis();
    later(redis.stop);
    const env = { ...model.env, REDIS_URL: redis.url };
    const origin = await project.start(["node_modules/.bin/next", "start", "-H", "127.0.0.1", "-p", "0"], env);

    await test.step("a page that the server rendered runs a saved turn", async () => {
      for (const thread of [ONE_TURN, TWO_TURNS]) {
        const response = await page.goto(`${origin}/turn?model=${model.baseUrl}`, { waitUntil: "networkidle" });
        expect(await response.text()).toContain("<threadkeep-chat");
        await expectTurn(page, "page", thread);
      }
    });

    await test.step("a reply streams through the route, and the next page rejoins it", async () => {
      const release = holdReply(model);
      await (await visit(page, origin)).getByRole("textbox").fill("Returns?");
      await page.keyboard.press("Enter");
      await expect(messages(page).last()).toHaveText("Within");
      model.answer = () => streamOf("Asked twice.");
      await page.reload();
      await expect(messages(page).last()).toHaveText("Within");
      release();
      await expectTranscript(page, ["Returns?", "Within 30 days."]);
    });

    await test.step("a route runs a saved turn", async () => {
      model.answer = () => streamOf("Hello.");
      const post = async (query = "") => (await page.request.post(`${origin}/api${query}`)).text();
      // webpack gives server code the wasm's URL in the browser, which is no file.
      if (bundler === "webpack") expect(await post()).toContain("call ready({ wasm");
      expect(await post(bundler === "webpack" ? "?ready" : "")).toBe(ONE_TURN);
      expect(await post()).toBe(TWO_TURNS);
    });
  });
}

test("the React example has types, and keeps its reply through renders", async ({ project, page, later }) => {
  await project.installPacked(VITE, ...REACT, ...REACT_TYPES);
  project.copy("examples/react");
  project.copy("tests/packaging/types");
  const options = ["--noEmit", "--strict", "--jsx", "react-jsx", "--module", "preserve", "--lib", "esnext,dom"];
  await project.npx("tsc", ...options, "main.tsx", "elements.tsx");

  const front = await startStorefront();
  later(front.stop);
  project.write(
    "vite.config.js",
    `export default { server: { proxy: { "/support": { target: "${front.origin}" } } } };`,
  );
  const release = holdReply(front);
  await page.goto(await startVite(project));
  await button(page, "Ask about returns").click();
  await expect(messages(page).last()).toHaveText("Within");
  await button(page, "Add a mug").click({ clickCount: 3 });
  await expect(page.getByText("Mugs in the basket: 3")).toBeVisible();
  release();
  await expectTranscript(page, ["Can I return a mug?", "Within 30 days."]);
  await expect(page.getByText("Last said: Within 30 days.")).toBeVisible();
  await ask(page, "And now?", "Within 30 days.");
  expect(JSON.stringify(front.requests.at(-1).body)).toMatch(/mugsInBasket\W+3/);
});
