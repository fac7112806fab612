// The widget, as a shopper uses it.
import { expect } from "@playwright/test";

export const messages = (page) => page.getByRole("log").getByRole("article");
export const writing = (page) => page.locator('[role="article"][aria-busy="true"]');
export const button = (page, name) => page.getByRole("button", { name, exact: true });
export const input = (page) => page.locator('[part="input"]');
export const openChat = (page) => page.locator('[part="launcher"]').click();

/** Calls a method of the element. */
export const call = (page, name, ...given) =>
  page.locator("threadkeep-chat").evaluate((chat, [name, given]) => chat[name](...given), [name, given]);

export async function visit(page, url) {
  await page.goto(url);
  await openChat(page);
  return page;
}

export async function say(page, text) {
  await input(page).fill(text);
  await input(page).press("Enter");
}

export async function expectTranscript(page, texts) {
  await expect(messages(page)).toHaveText(texts);
  await expect(writing(page)).toHaveCount(0);
}

/** Says `text`, and waits for a reply that matches. */
export async function ask(page, text, reply) {
  await say(page, text);
  await expect(messages(page).nth(-2)).toHaveText(text);
  await expect(messages(page).last()).toHaveText(reply);
  await expect(page.locator(".stop")).toBeHidden();
}

/** Every key and value that the origin has stored, and the count of its journals' rows. */
export const stored = (page) =>
  page.evaluate(async () => {
    const result = (request) =>
      new Promise((resolve) => request.addEventListener("success", () => resolve(request.result)));
    const found = { text: JSON.stringify([localStorage, sessionStorage]), rows: 0 };
    const bytesAsText = (_, value) =>
      ArrayBuffer.isView(value) || value instanceof ArrayBuffer ? new TextDecoder().decode(value) : value;
    for (const { name } of await indexedDB.databases()) {
      const database = await result(indexedDB.open(name));
      for (const store of database.objectStoreNames) {
        const all = await result(database.transaction(store).objectStore(store).getAll());
        found.text += JSON.stringify(all, bytesAsText);
        if (name.includes(":threads:")) found.rows += all.length;
      }
      database.close();
    }
    return found;
  });
