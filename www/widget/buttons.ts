import { type Attributes, type Child, html, svg } from "../elements/dom.js";

export function button(attributes: Attributes, click: () => unknown, ...children: Child[]): HTMLButtonElement {
  const made = html("button", { type: "button", ...attributes }, ...children);
  made.addEventListener("click", () => click());
  return made;
}

export const icon = (outline: string) =>
  svg("svg", { viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: outline }));

export const iconButton = (label: string, outline: string, click: () => unknown) =>
  button({ class: "icon", "aria-label": label, title: label }, click, icon(outline));
