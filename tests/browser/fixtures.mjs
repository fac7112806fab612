import { test as base, expect } from "@playwright/test";
import { startDemo } from "../helpers/demo.mjs";
import { Profile } from "../helpers/profile.mjs";
import { startSite } from "../helpers/site.mjs";
import { startStorefront } from "../helpers/storefront.mjs";

/** A fixture that needs no other, and that is stopped afterwards. */
const resource =
  (start, stop) =>
  async ({ browserName: _ }, use) => {
    const started = await start();
    await use(started);
    await stop(started);
  };

export const test = base.extend({
  site: resource(
    () => startSite(),
    (site) => site.stop(),
  ),
  demo: resource(
    () => startDemo(),
    (demo) => demo.stop(),
  ),
  front: resource(
    () => startStorefront(),
    (front) => front.stop(),
  ),
  /** An error that escapes into any page, or a breach of its policy, fails the test. */
  isQuiet: async ({ context }, use) => {
    const errors = [];
    context.on("weberror", (error) => errors.push(error.error().message));
    context.on(
      "console",
      (message) =>
        /Content Security Policy|Trusted|could not be drawn/.test(message.text()) && errors.push(message.text()),
    );
    await use(true);
    expect(errors).toEqual([]);
  },
  profile: resource(
    () => new Profile(),
    (profile) => profile.remove(),
  ),
  /** Opens a tab with the package loaded. An error that escapes into any such tab fails the test. */
  openTab: async ({ context, site }, use) => {
    const errors = [];
    await use(async (prepare) => {
      const page = await context.newPage();
      page.on("pageerror", (error) => errors.push(error.message));
      if (prepare) await page.addInitScript(prepare);
      await page.goto(site.url);
      return page;
    });
    expect(errors).toEqual([]);
  },
});

export { expect };
