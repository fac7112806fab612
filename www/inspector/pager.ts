import { html } from "../elements/dom.js";
import { button, span } from "./parts.js";

export interface Page<Item, Cursor> {
  items: Item[];
  /** Missing on the last page. */
  next: Cursor | undefined;
}

/** Turns the pages of a list that runs from new to old, so that only one is ever in the document. */
export class Pager<Cursor> {
  readonly node: HTMLElement;
  readonly #number = span("note");
  readonly #newer: HTMLElement[];
  readonly #older: HTMLElement;
  #trail: Cursor[] = [];
  #next: Cursor | undefined;

  constructor(noun: string, turned: () => void) {
    const turner = (label: string, trail: () => Cursor[]) =>
      button(
        label,
        () => {
          this.#turn(trail());
          turned();
        },
        { "aria-label": `${label} ${noun}` },
      );
    this.#newer = [turner("Newest", () => []), turner("Newer", () => this.#trail.slice(0, -1))];
    this.#older = turner("Older", () => [...this.#trail, this.#next as Cursor]);
    this.node = html("div", { class: "pager", hidden: "" }, this.#number, ...this.#newer, this.#older);
  }

  rewind(): void {
    this.#turn([]);
  }

  /** Gives nothing if the page was turned meanwhile. */
  async read<Item>(load: (cursor: Cursor | undefined) => Promise<Page<Item, Cursor>>): Promise<Item[] | undefined> {
    const trail = this.#trail;
    const { items, next } = await load(trail.at(-1));
    if (trail !== this.#trail) return undefined;
    this.#next = next;
    this.#draw();
    this.node.hidden = trail.length === 0 && !next;
    this.#number.textContent = `Page ${trail.length + 1}`;
    return items;
  }

  get isAtNewest(): boolean {
    return this.#trail.length === 0;
  }

  #turn(trail: Cursor[]): void {
    [this.#trail, this.#next] = [trail, undefined];
    this.#draw();
  }

  #draw(): void {
    for (const newer of this.#newer) newer.setAttribute("aria-disabled", String(this.isAtNewest));
    this.#older.setAttribute("aria-disabled", String(!this.#next));
  }
}
