import { serve } from "@hono/node-server";
import { serveStatic } from "@hono/node-server/serve-static";
import { test as base, expect } from "@playwright/test";
import { Hono } from "hono";
import { cors } from "hono/cors";
import { ask, button, expectTranscript, openChat } from "../helpers/chat.mjs";
import { startProvider, streamOf } from "../helpers/provider.mjs";
import { startStorefront } from "../helpers/storefront.mjs";
import { Project } from "./project.mjs";

export { expect };

export const ONE_TURN = "Hi Hello.";
export const TWO_TURNS = "Hi Hello. Hi Hello.";

export const test = base.extend({
  /** Takes a function to call when the test has ended. */
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern.
  later: async ({}, use) => {
    const steps = [];
    await use((step) => steps.push(step));
    for (const step of steps.reverse()) await step();
  },

  project: async ({ later }, use) => {
    const project = new Project();
    later(() => project.remove());
    await use(project);
  },

  /** A model that any page may call. The test may replace its `answer`. */
  model: async ({ later }, use) => {
    const model = { answer: () => streamOf("Hello.") };
    const { baseUrl, stop } = await startProvider((body, response) => {
      response.setHeader("access-control-allow-origin", "*").setHeader("access-control-allow-headers", "*");
      return model.answer(body, response);
    });
    later(stop);
    const env = {
      LLM_BASE_URL: baseUrl,
      LLM_MODEL: "mock",
      SUPPORT_SECRET: "a secret that is long enough to sign with",
    };
    await use(Object.assign(model, { baseUrl, env }));
  },

  /** Serves a folder as a CDN does, to any origin, and gives its own. */
  host: ({ later }, use) =>
    use((root) => {
      const { fetch } = new Hono().use(cors(), serveStatic({ root }));
      return new Promise((resolve) => {
        const server = serve({ fetch, hostname: "127.0.0.1", port: 0 }, ({ port }) =>
          resolve(`http://127.0.0.1:${port}`),
        );
        later(() => server.close().closeAllConnections());
      });
    }),

  /** Opens the page of app/ that `origin` serves, with a model and a handler to talk to. */
  openApp: ({ page, model, later }, use) =>
    use(async (origin) => {
      const front = await startStorefront({ origins: [origin] });
      later(front.stop);
      await page.goto(
        `${origin}/?${new URLSearchParams({ model: model.baseUrl, support: `${front.origin}/support` })}`,
      );
    }),
});

export async function expectTurn(page, place, thread) {
  await button(page, place).click();
  await expect(page.locator(`#${place}`)).toHaveText(thread);
}

/** The graph in each of `places`, and the widget, all carry on after a reload. */
export async function expectSavedTurns(page, places = ["page", "worker"]) {
  for (const place of places) await expectTurn(page, place, ONE_TURN);
  await openChat(page);
  await ask(page, "Hi", "Re: Hi");
  await page.reload();
  for (const place of places) await expectTurn(page, place, TWO_TURNS);
  await expectTranscript(page, ["Hi", "Re: Hi"]);
}
