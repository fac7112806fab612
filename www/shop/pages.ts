import { html } from "hono/html";
import type { Money, Order } from "../server/index.js";
import { LISTINGS, type Listing } from "./catalogue.js";
import { HELP, type HelpPage } from "./help.js";
import { CUSTOMERS, orderOf, SALES } from "./orders.js";
import { landscape, picture } from "./pictures.js";
import type { Language } from "./words.js";

type Html = ReturnType<typeof html>;

export interface Viewer {
  customer: (typeof CUSTOMERS)[number] | undefined;
  language: Language;
  /** The real model's name, if there is one. */
  model: string | undefined;
}

export interface Content {
  title: string;
  main: Html;
  /** For a page that places the chat itself. */
  hasChat?: boolean;
}

const price = (money?: Money) => (money ? `$${money.amount / 100}` : "");

const HEADINGS = { en: "Fernway support", ja: "Fernway サポート", vi: "Hỗ trợ Fernway" };

const account = ({ customer }: Viewer) =>
  html`<form id="account" method="post" action="/account">
    ${
      customer
        ? html`<span>Hello, ${customer.name}</span><button name="customer" value="guest">Sign out</button>`
        : CUSTOMERS.map(({ id, name }) => html`<button name="customer" value="${id}">Sign in as ${name}</button>`)
    }
  </form>`;

export const page = ({ title, main, hasChat }: Content, viewer: Viewer) => html`<!doctype html>
<html lang="${viewer.language}">
  <head>
    <meta charset="utf-8" />
    <meta name="viewport" content="width=device-width, initial-scale=1" />
    <title>${title} · Fernway</title>
    <link rel="icon" href="data:," />
    <link rel="stylesheet" href="/shop.css" />
    <script type="module" src="/threadkeep/widget.js"></script>
    <script type="module" src="/shop.js"></script>
  </head>
  <body>
    <aside class="notice" lang="en">
      A demo shop. ${viewer.model ? `Replies come from ${viewer.model}.` : "Replies come from a small rule-based demo model, not from a language model."}
    </aside>
    <header lang="en">
      <a class="brand" href="/">Fernway</a>
      <nav><a href="/">Shop</a><a href="/orders">Orders</a><a href="/inspector">Inspector</a>${account(viewer)}</nav>
    </header>
    <main class="${hasChat ? "wide" : ""}">${hasChat ? main : html`<div lang="en">${main}</div>`}</main>
    <footer lang="en">
      ${HELP.map(({ slug, words }) => html`<a href="/help/${slug}">${words.en[0]}</a> · `)} Chat in
      <a href="?lang=en">English</a>, <a href="?lang=ja" lang="ja">日本語</a> or <a href="?lang=vi" lang="vi">Tiếng Việt</a>
    </footer>
    ${hasChat ? "" : html`<threadkeep-chat endpoint="/support" heading="${HEADINGS[viewer.language]}" context="${title}" expire-days="30"></threadkeep-chat>`}
  </body>
</html>`;

/** Signing out erases the customer's chat from this browser first. */
export const SCRIPT = `const form = document.getElementById("account");
form.addEventListener("submit", async (event) => {
  const { submitter } = event;
  if (submitter.value !== "guest" || submitter.dataset.isErased) return;
  event.preventDefault();
  await customElements.whenDefined("threadkeep-chat");
  await document.querySelector("threadkeep-chat").signOut();
  submitter.dataset.isErased = true;
  setTimeout(() => form.requestSubmit(submitter));
});`;

const card = (listing: Listing) => html`<a class="card" href="${listing.url}">
  ${picture(listing.slug)}
  <h3>${listing.name} <span>${listing.inStock ? price(listing.price) : "Sold out"}</span></h3>
  <p>${listing.description}</p>
</a>`;

export const home = (): Content => ({
  title: "Outdoor goods",
  main: html`<section class="hero">
    <div>
      <h1>Good kit for slow weekends</h1>
      <p>Ask our assistant “Where is my order ORD-12345?”, then reload or change page while it answers.</p>
      <a class="button" href="#range">See the range</a>
    </div>
    ${landscape}
  </section>
  <h2 id="range">The range</h2>
  <div class="grid">${LISTINGS.map(card)}</div>`,
});

export const product = (listing: Listing): Content => ({
  title: listing.name,
  main: html`<section class="product">
    ${picture(listing.slug)}
    <div>
      <h1>${listing.name}</h1>
      <p class="price">${price(listing.price)} <span class="badge">${listing.inStock ? "In stock" : "Sold out"}</span></p>
      <p>${listing.description}</p>
      <ul>${listing.details.map((detail) => html`<li>${detail}</li>`)}</ul>
    </div>
  </section>
  <h2>You may also like</h2>
  <div class="grid">${LISTINGS.filter((other) => other !== listing)
    .slice(0, 3)
    .map(card)}</div>`,
});

const order = ({ number, status, items, total, placedOn }: Order) => html`<section class="order">
  <h2>${number} <span class="badge">${status}</span></h2>
  <p>Placed on ${placedOn} · ${price(total)}</p>
  <ul>
    ${items.map(({ name, quantity }) => html`<li>${picture(LISTINGS.find((listing) => listing.name === name)?.slug ?? "")} ${quantity} × ${name}</li>`)}
  </ul>
</section>`;

export const orders = ({ customer }: Viewer): Content => ({
  title: "Your orders",
  main: html`<h1>Your orders</h1>
    ${
      customer
        ? SALES.filter(({ owner }) => owner === customer.id).map((sale) => order(orderOf(sale, "en")))
        : html`<p>Sign in to see them. As a guest, you can ask the assistant for ORD-12345, with ana@example.com.</p>`
    }`,
});

export function help({ words }: HelpPage, { language }: Viewer): Content {
  const [title, text] = words[language];
  return { title, main: html`<div lang="${language}"><h1>${title}</h1><p>${text.replaceAll("**", "")}</p></div>` };
}

export const inspector = ({ language }: Viewer): Content => ({
  title: "Inspector",
  hasChat: true,
  main: html`<script type="module" src="/threadkeep/inspector.js"></script>
    <threadkeep-chat id="chat" endpoint="/support" heading="${HEADINGS[language]}" expire-days="30" inline></threadkeep-chat>
    <threadkeep-inspector for="chat" lang="en"></threadkeep-inspector>`,
});

export const missing = (): Content => ({
  title: "Not found",
  main: html`<h1>We could not find that page</h1><p><a href="/">Back to the shop</a></p>`,
});
