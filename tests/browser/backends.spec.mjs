import { MapBackend } from "../../examples/map-backend.mjs";
import { expect, test } from "./fixtures.mjs";

test("a back end of the user's own holds threads and items in a page", async ({ openTab }) => {
  const page = await openTab();
  await page.evaluate(`window.MapBackend = ${MapBackend}; null`);
  const seen = await page.evaluate(async () => {
    const [threads, items] = [new MapBackend(), new MapBackend()];
    const config = { configurable: { thread_id: "t" } };
    const say = (messages) => chat(lib, new lib.BackendSaver(threads)).invoke({ messages }, config);
    await Promise.all([say("One"), say("Two")]);
    await new lib.BackendStore(items).put(["users"], "ana", { city: "Graz" });
    const [{ value }] = await new lib.BackendStore(items).search(["users"]);
    return [(await say("Three")).messages.length, value];
  });
  expect(seen).toEqual([6, { city: "Graz" }]);
});
