// Small parts that several panes use.
import { type Attributes, type Child, html } from "../elements/dom.js";

export const span = (kind: string, ...children: Child[]): HTMLElement => html("span", { class: kind }, ...children);

export const note = (text: string): HTMLElement => html("p", { class: "note" }, text);

/** It is off until what `press` returns has settled: by `aria-disabled`, because `disabled` would drop the focus. */
export function button(label: string, press: () => unknown, attributes: Attributes = {}): HTMLButtonElement {
  const made = html("button", { type: "button", ...attributes }, label);
  made.addEventListener("click", () => {
    if (made.getAttribute("aria-disabled") === "true") return;
    const work = press();
    if (!(work instanceof Promise)) return;
    made.setAttribute("aria-disabled", "true");
    void work.finally(() => made.removeAttribute("aria-disabled"));
  });
  return made;
}

/** A disclosure whose contents are made when it is first opened. */
export function fold(summary: Child[], contents: () => Child[], isOpen = false): HTMLDetailsElement {
  const made = html("details", { class: "fold" }, html("summary", {}, ...summary));
  const complete = () => made.open && made.childElementCount === 1 && made.append(html("div", {}, ...contents()));
  made.addEventListener("toggle", complete);
  made.open = isOpen;
  complete();
  return made;
}

/** Rewriting a live region with the same words would have them read out again. */
export function setText(node: Node, text: string): void {
  if (node.textContent !== text) node.textContent = text;
}

export interface Row<Item> {
  node: Element;
  update?(item: Item): void;
}

/** Gives a function that shows a list. Rows that stay keep their nodes, and so their focus and what was typed. */
export function keyedList<Item>(
  parent: Element,
  keyOf: (item: Item) => string,
  make: (item: Item) => Row<Item>,
): (items: Item[]) => void {
  let rows = new Map<string, Row<Item>>();
  return (items) => {
    const wanted = new Set(items.map(keyOf));
    for (const [key, row] of rows) if (!wanted.has(key)) row.node.remove();
    rows = new Map(
      items.map((item, place) => {
        const row = rows.get(keyOf(item)) ?? make(item);
        row.update?.(item);
        if (parent.children[place] !== row.node) parent.insertBefore(row.node, parent.children[place] ?? null);
        return [keyOf(item), row];
      }),
    );
  };
}
