import { html } from "hono/html";
import type { Money, Order } from "../server/index.js";
import { CUSTOMER, LISTINGS, type Listing, ORDERS } from "./catalogue.js";
import { landscape, picture } from "./pictures.js";

type Html = ReturnType<typeof html>;

const price = (money?: Money) => (money ? `$${money.amount / 100}` : "");

/** `model` is the real model's name, if there is one. */
export const page = (title: string, content: Html, model: string | undefined) => html`<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8" />
    <meta name="viewport" content="width=device-width, initial-scale=1" />
    <title>${title} · Fernway</title>
    <link rel="icon" href="data:," />
    <link rel="stylesheet" href="/shop.css" />
    <script type="module" src="/threadkeep/widget.js"></script>
  </head>
  <body>
    <aside class="notice">
      A demo shop. ${model ? `Replies come from ${model}.` : "Replies come from a small rule-based demo model, not from a language model."}
    </aside>
    <header>
      <a class="brand" href="/">Fernway</a>
      <nav><a href="/">Shop</a><a href="/orders">Orders</a><span>Hello, ${CUSTOMER.name}</span></nav>
    </header>
    <main>${content}</main>
    <footer>Free shipping above $75 · Returns within 30 days</footer>
    <threadkeep-chat endpoint="/support" heading="Fernway support"></threadkeep-chat>
  </body>
</html>`;

const card = (listing: Listing) => html`<a class="card" href="${listing.url}">
  ${picture(listing.slug)}
  <h3>${listing.name} <span>${listing.inStock ? price(listing.price) : "Sold out"}</span></h3>
  <p>${listing.description}</p>
</a>`;

export const home = () => html`<section class="hero">
    <div>
      <h1>Good kit for slow weekends</h1>
      <p>Ask our assistant “Where is my order ORD-12345?”, then reload or change page while it answers.</p>
      <a class="button" href="#range">See the range</a>
    </div>
    ${landscape}
  </section>
  <h2 id="range">The range</h2>
  <div class="grid">${LISTINGS.map(card)}</div>`;

export const product = (listing: Listing) => html`<section class="product">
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
    .map(card)}</div>`;

const order = ({ number, status, items, total, placedOn }: Order) => html`<section class="order">
  <h2>${number} <span class="badge">${status}</span></h2>
  <p>Placed on ${placedOn} · ${price(total)}</p>
  <ul>
    ${items.map(({ name, quantity }) => html`<li>${picture(LISTINGS.find((listing) => listing.name === name)?.slug ?? "")} ${quantity} × ${name}</li>`)}
  </ul>
</section>`;

export const orders = () => html`<h1>Your orders</h1>${ORDERS.filter(({ owner }) => owner === CUSTOMER.id).map(order)}`;

export const missing = () => html`<h1>We could not find that page</h1><p><a href="/">Back to the shop</a></p>`;
