// A shopper's visit to `/shop`, for a browser that no driver controls. It gives what was seen, and what should be.
export async function shopInFrame() {
  const frame = Object.assign(document.createElement("iframe"), { src: "/shop", width: 900, height: 700 });
  document.documentElement.append(frame);
  const chat = () => frame.contentDocument?.querySelector("threadkeep-chat");
  async function find(selector) {
    for (
      const deadline = Date.now() + 60_000;
      Date.now() < deadline;
      await new Promise((next) => setTimeout(next, 20))
    ) {
      const found = chat()?.shadowRoot?.querySelector(selector);
      if (found) return found;
    }
    throw new Error(`No ${selector} in: ${chat()?.shadowRoot?.textContent}`);
  }
  function reload() {
    frame.contentWindow.location.reload();
    return new Promise((resolve) => frame.addEventListener("load", resolve, { once: true }));
  }

  await find(".launcher");
  await chat().send("Where is ORD-12345?");
  await find('[aria-busy="true"]');
  await reload();
  await find(".actions");
  await chat().send("Cancel ORD-12345");
  await find(".open .primary");
  await reload();
  (await find(".open .primary")).click();
  await find(".done");
  await reload();
  await find(".done");
  const starts = [...chat().shadowRoot.querySelectorAll('[role="article"]')].map(({ textContent }) =>
    textContent.slice(0, 12),
  );
  return [starts, ["Where is ORD", "Your order O", "Cancel ORD-1", "Cancel these", "The items in"]];
}
