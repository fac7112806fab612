// Draws the messages around the view, and leaves estimated room for the rest.

import { type Child, html } from "../elements/dom.js";
import type { Bubble } from "./bubble.js";
import { Row, type RowContext } from "./row.js";

const ROW_HEIGHT = 90;
const FRAME_MS = 16;
/** A conversation of up to this many messages is drawn whole. */
const WHOLE = 60;
const [MIN_ROWS, USUAL_ROWS] = [12, 24];
/** A tall view gets a row for every so many pixels, which is more than can fit in it. */
const PIXELS_A_ROW = 26;
/** Rows full of cards make the window shorter. */
const ELEMENT_BUDGET = 700;
/** How near the end counts as being at it, in pixels. */
const SLACK = 40;

export type PageSource = (start: number, end: number) => [Bubble[], RowContext];

const clamp = (value: number, low: number, high: number) => Math.max(low, Math.min(value, high));

const afterPaint = (work: () => void) => requestAnimationFrame(() => setTimeout(work, FRAME_MS));

export class Transcript {
  readonly scroller = html("div", { class: "scroller", tabindex: "0", role: "group" });
  // Rows come and go as it scrolls, so replies are announced elsewhere.
  readonly log = html("div", { role: "log", class: "log", part: "log", "aria-live": "off" });
  readonly #content: HTMLElement;
  readonly #rows = new Map<string, Row>();
  #total = 0;
  #start = 0;
  /** The most rows that fit the budget of elements. */
  #affordable = WHOLE;
  /** Until a long conversation has been painted once, only what fills the view is drawn. */
  #isFresh = true;
  #isFollowing = true;
  #lastTop = 0;

  constructor(
    readonly source: PageSource,
    readonly followed: (isFollowing: boolean) => void,
    before: Child,
    after: Child,
  ) {
    this.#content = html("div", { class: "content" }, before, this.log, after);
    this.scroller.append(this.#content);
    this.scroller.addEventListener("scroll", () => this.#scrolled(), { passive: true });
    const resized = new ResizeObserver(() => this.#keepInView());
    for (const box of [this.scroller, this.#content]) resized.observe(box);
  }

  get #size(): number {
    const wanted =
      this.#total <= WHOLE ? WHOLE : Math.max(USUAL_ROWS, Math.ceil(this.scroller.clientHeight / PIXELS_A_ROW));
    return Math.min(wanted, this.#isFresh && this.#total > WHOLE ? MIN_ROWS : this.#affordable);
  }

  clear(): void {
    this.#rows.clear();
    this.log.replaceChildren();
    [this.#affordable, this.#isFresh] = [WHOLE, true];
    this.#follow(true);
  }

  show(total: number): void {
    this.#noticeScroll();
    if (this.#isFresh && total > 0 && this.log.childElementCount === 0)
      afterPaint(() => {
        this.#isFresh = false;
        this.show(this.#total);
      });
    this.#total = total;
    this.#draw(this.#isFollowing ? total : this.#start);
    this.#keepInView();
  }

  /** Redraws the one message at `place`, whose text has grown. */
  grow(place: number): void {
    this.#noticeScroll();
    const [[bubble], context] = this.source(place, place + 1);
    if (bubble) this.#rows.get(bubble.id)?.show(bubble, context);
    this.#keepInView();
  }

  scrollToEnd(): void {
    this.#lastTop = this.scroller.scrollTop;
    this.#follow(true);
    this.show(this.#total);
  }

  #follow(isFollowing: boolean): void {
    this.#isFollowing = isFollowing;
    this.followed(isFollowing);
  }

  /** The scroll event comes a frame late, by when a token could have pulled the view back down. */
  #noticeScroll(): void {
    const { scrollHeight, scrollTop, clientHeight } = this.scroller;
    const left = scrollHeight - scrollTop - clientHeight;
    if (scrollTop < this.#lastTop && left > 4) this.#follow(false);
    else if (left < (scrollTop > this.#lastTop ? SLACK : 2)) this.#follow(true);
    this.#lastTop = scrollTop;
  }

  #keepInView(): void {
    if (this.#isFollowing) this.#scrollTo(this.scroller.scrollHeight);
  }

  #scrollTo(top: number): void {
    this.scroller.scrollTop = top;
    this.#lastTop = this.scroller.scrollTop;
  }

  #scrolled(): void {
    this.#noticeScroll();
    const rows = this.log.children;
    if (rows.length >= this.#total) return;
    if (this.#isFollowing) return void (this.#start + rows.length < this.#total && this.show(this.#total));
    const view = this.scroller.getBoundingClientRect();
    const boxOf = (place: number) => rows[place - this.#start]?.getBoundingClientRect();
    const [first, last] = [boxOf(this.#start), boxOf(this.#start + rows.length - 1)];
    if (!first || !last) return;

    // The anchor is the message at the top of the view. It keeps its place while the window moves.
    let anchor = this.#start;
    if (first.top > view.bottom) anchor -= Math.ceil((first.top - view.top) / ROW_HEIGHT);
    else if (last.bottom < view.top) anchor += rows.length + Math.floor((view.top - last.bottom) / ROW_HEIGHT);
    else while ((boxOf(anchor)?.bottom ?? view.bottom) < view.top) anchor++;
    anchor = clamp(anchor, 0, this.#total - 1);
    const [wasAt, isAtStart] = [boxOf(anchor)?.top ?? view.top, this.scroller.scrollTop < 1];
    const startFor = () => (isAtStart ? 0 : clamp(anchor - Math.floor(this.#size / 3), 0, this.#total - this.#size));
    const start = startFor();
    const isAtEdge = start === 0 || start === this.#total - this.#size;
    if (start === this.#start || (Math.abs(start - this.#start) < this.#size / 6 && !isAtEdge)) return;
    this.#draw(start, startFor);
    this.#scrollTo(isAtStart ? 0 : this.scroller.scrollTop + (boxOf(anchor)?.top ?? wasAt) - wasAt);
  }

  /** `startAgain` places the window if it turns out to need fewer rows. */
  #draw(wanted: number, startAgain = () => wanted): void {
    const start = clamp(wanted, 0, this.#total - this.#size);
    const [bubbles, context] = this.source(start, start + this.#size);
    const ids = new Set(bubbles.map(({ id }) => id));
    for (const [id, row] of this.#rows) {
      if (ids.has(id)) continue;
      row.element.remove();
      this.#rows.delete(id);
    }
    let next = this.log.firstElementChild;
    for (const bubble of bubbles) {
      const row = this.#rows.get(bubble.id) ?? new Row();
      this.#rows.set(bubble.id, row);
      try {
        row.show(bubble, context);
      } catch (error) {
        // A record from another device may have any shape. The messages around it still show.
        console.error("threadkeep: a message could not be drawn.", error);
      }
      if (row.element === next) next = next.nextElementSibling;
      else this.log.insertBefore(row.element, next);
    }
    this.#start = start;
    this.log.style.paddingBlock = `${start * ROW_HEIGHT}px ${(this.#total - start - bubbles.length) * ROW_HEIGHT}px`;

    const count = this.log.getElementsByTagName("*").length;
    const fitting = clamp(Math.floor((0.9 * bubbles.length * ELEMENT_BUDGET) / (count || 1)), MIN_ROWS, WHOLE);
    const isTooMany = count > ELEMENT_BUDGET && fitting < this.#size;
    if (isTooMany || (count < ELEMENT_BUDGET / 2 && fitting > this.#affordable)) this.#affordable = fitting;
    if (isTooMany) this.#draw(startAgain(), startAgain);
  }
}
