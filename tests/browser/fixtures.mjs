import { test as base, expect } from "@playwright/test";
import { startDemo } from "../helpers/demo.mjs";
import { Profile } from "../helpers/profile.mjs";
import { startSite } from "../helpers/site.mjs";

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
