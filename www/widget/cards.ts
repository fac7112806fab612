// Cards are drawn from the server's data, never from a model's words.

import { type Child, html } from "../elements/dom.js";
import type { Bubble, ConfirmationCard, Note, ShownItem, ShownOrder, ShownProduct, ShownReceipt } from "./bubble.js";
import { button, icon } from "./buttons.js";
import { ICONS } from "./icons.js";
import type { Links } from "./links.js";
import type { Strings } from "./strings/en.js";
import { format } from "./strings/launcher.js";

export interface CardContext {
  words: Strings;
  links: Links;
  answer(card: string, isConfirmed: boolean): void;
}

const line = (className: string, text: Child) => text && html("p", { class: className }, text);

/** A line break inside an order's number would make it hard to read. */
function withOrder(words: string, order: unknown): HTMLElement {
  const parts = words
    .split(/(\{order\})/)
    .map((part) => (part === "{order}" ? html("span", { class: "whole" }, `${order}`) : part));
  return html("span", {}, ...parts);
}

const itemList = (items: ShownItem[] | undefined) =>
  items && html("ul", {}, ...items.map(({ name, quantity }) => html("li", {}, `${quantity} × ${name}`)));

function facts(...pairs: [label: string, value: Child][]): Child {
  const known = pairs.filter(([, value]) => value);
  const parts = known.flatMap(([label, value]) => [html("dt", {}, label), html("dd", {}, value)]);
  return known.length > 0 && html("dl", {}, ...parts);
}

function product({ name, description, price, inStock, url, image }: ShownProduct, { words, links }: CardContext) {
  const cost = inStock === false ? `${price ?? ""} · ${words.soldOut}` : price;
  const about = html("span", {}, html("b", {}, name), description && html("small", {}, description), cost);
  const card = links.anchor(url, "card product", links.image(image, ""), about);
  card.part.add("card");
  return card;
}

function orderParts(order: ShownOrder, { words, links }: CardContext): Child[] {
  const { tracking } = order;
  return [
    html("p", { class: "title" }, order.number, " ", html("span", { class: "badge" }, order.status)),
    itemList(order.items),
    facts(
      [words.total, order.total],
      [words.expected, !order.deliveredOn && order.expectedOn],
      [words.delivered, order.deliveredOn],
      [
        words.tracking,
        tracking &&
          links.anchor(
            tracking.url,
            undefined,
            [tracking.carrier, tracking.code].filter(Boolean).join(" ") || words.tracking,
          ),
      ],
    ),
  ];
}

/** What a reply's tools found. */
export function findings({ products = [], orders = [], articles = [] }: Bubble, context: CardContext): Child[] {
  const offered = products.map((each) => product(each, context));
  const sources = articles.map(({ title, url }) => context.links.anchor(url, "source", title));
  return [
    // A long column of them would push the reply out of view.
    products.length > 2
      ? html("div", { class: "shelf", tabindex: "0" }, ...offered)
      : offered.length > 0 && html("div", {}, ...offered),
    ...orders.map((each) => html("div", { class: "card", part: "card" }, ...orderParts(each, context))),
    sources.length > 0 && html("p", { class: "sources", part: "sources" }, context.words.sources, ...sources),
  ];
}

function confirmation({ id, state }: Bubble, card: ConfirmationCard, { words, answer }: CardContext): Child[] {
  const isUnknown = card.cause === "unknown";
  const cause =
    card.cause &&
    { changed: words.termsChanged, expired: words.termsExpired, unknown: words.outcomeUnknown }[card.cause];
  const yes = button({ class: "primary" }, () => answer(id, true), isUnknown ? words.checkAgain : words.confirm);
  // What may have been done cannot be declined, nor said to have changed nothing.
  const no = !isUnknown && button({ class: "secondary" }, () => answer(id, false), words.decline);
  const ending = !isUnknown && (state === "confirmed" || state === "declined" || state === "closed") && words[state];
  return [
    line("warning", cause),
    line("title", withOrder(card.kind === "cancel" ? words.askCancel : words.askReturn, card.order)),
    itemList(card.items),
    facts([words.refund, card.refund]),
    line("quiet", card.terms),
    state === "open" ? html("div", { class: "buttons" }, no, yes) : line("ending", ending),
  ];
}

function done(title: Child, { reference, message }: ShownReceipt, words: Strings): Child[] {
  return [
    html("p", { class: "title done" }, icon(ICONS.check), title),
    line("", message),
    line("quiet", reference && format(words.reference, { reference })),
  ];
}

function outcome(bubble: Bubble, note: Note, context: CardContext): Child[] {
  const { words } = context;
  const about = (text: string) => withOrder(text, note.order);
  const earlier = (receipt: ShownReceipt) => line("quiet", format(words.reference, receipt));
  if (note.card) return confirmation(bubble, note.card, context);
  if (note.ticket)
    return note.isOld
      ? [line("", words.personAlready), earlier(note.ticket)]
      : done(words.personDone, note.ticket, words);
  if (typeof note.order === "object") return orderParts(note.order, context);
  if (!note.receipt) return [line("title", about(words.refused)), line("", note.refused)];
  if (note.repeats) return [line("title", about(words.alreadyDone)), itemList(note.repeats), earlier(note.receipt)];
  return done(about(note.kind === "cancel" ? words.cancelled : words.returned), note.receipt, words);
}

/** The content of a note's card. */
export function noteParts(bubble: Bubble, note: Note, context: CardContext): Child[] {
  const postponed = note.postponed && format(context.words.postponed, { orders: note.postponed.join(", ") });
  return [...outcome(bubble, note, context), line("quiet", postponed)];
}
