// A reply's Markdown as DOM nodes. HTML in it stays text.

import type { MarkedToken, Token, Tokens } from "marked";
import { type Child, fill, html } from "../elements/dom.js";
import { decode, decodedNode } from "./entities.js";
import { lex } from "./lexer.js";
import type { Links } from "./links.js";

/** Several times the longest reply that the server allows. Past it, parsing could stall the page. */
const MAX_PARSED = 20_000;

function table({ header, rows }: Tokens.Table, links: Links): HTMLElement {
  const row = (tag: "th" | "td", cells: Tokens.TableCell[]) =>
    html("tr", {}, ...cells.map((cell) => html(tag, { class: cell.align ?? undefined }, ...nodes(cell.tokens, links))));
  const body = html("tbody", {}, ...rows.map((cells) => row("td", cells)));
  // What scrolls must be reachable by keyboard.
  return html("div", { class: "wide", tabindex: "0" }, html("table", {}, html("thead", {}, row("th", header)), body));
}

function node(token: MarkedToken, links: Links): Child[] {
  const inner = () => ("tokens" in token && token.tokens ? nodes(token.tokens, links) : []);
  switch (token.type) {
    case "space":
    case "def":
      return [];
    case "paragraph":
      return [html("p", {}, ...inner())];
    case "heading":
      return [html("h3", {}, ...inner())];
    case "blockquote":
    case "strong":
    case "em":
    case "del":
    case "hr":
      return [html(token.type, {}, ...inner())];
    case "br":
      return [html("br"), "\n"];
    case "list": {
      const items = token.items.map((item) => html("li", {}, ...nodes(item.tokens, links)));
      return [token.ordered ? html("ol", { start: `${token.start}` }, ...items) : html("ul", {}, ...items)];
    }
    case "checkbox":
      return [token.checked ? "☑ " : "☐ "];
    case "table":
      return [table(token, links)];
    case "code":
      return [html("pre", { class: "wide", tabindex: "0" }, html("code", {}, token.text))];
    case "codespan":
      return [html("code", {}, token.text)];
    case "link": {
      // It is not clickable, so the address itself must show.
      const address = token.href.match(/^(?:mailto|tel):([^?]+)/i)?.[1];
      return [
        links.anchor(decode(token.href), undefined, ...inner()),
        address && !token.text.includes(address) && ` (${address})`,
      ];
    }
    case "image":
      return [links.image(decode(token.href), token.text) ?? token.text];
    case "escape":
      return [token.text];
    case "text":
      return token.tokens ? inner() : [decodedNode(token.text)];
    default:
      return [token.raw];
  }
}

const nodes = (tokens: Token[], links: Links) => tokens.flatMap((token) => node(token as MarkedToken, links));

/** Draws a text that may grow. Blocks that have not changed keep their nodes, and so any selection in them. */
export class Markdown {
  #blocks: { raw: string; nodes: Node[] }[] = [];

  constructor(readonly parent: HTMLElement) {}

  show(text: string, links: Links): void {
    try {
      if (text.length > MAX_PARSED) throw new RangeError("too long");
      this.#update(lex(text), links);
    } catch {
      // Nesting without end overflows the parser's stack.
      fill(this.parent, html("p", { class: "plain" }, text));
      this.#blocks = [{ raw: "", nodes: [...this.parent.childNodes] }];
    }
  }

  #update(tokens: Token[], links: Links): void {
    // A definition can change a link in any block before it.
    const hasDefinitions = tokens.some(({ type }) => type === "def");
    const changed = this.#blocks.findIndex(({ raw }, place) => hasDefinitions || raw !== tokens[place]?.raw);
    for (const block of changed < 0 ? [] : this.#blocks.splice(changed))
      for (const stale of block.nodes) this.parent.removeChild(stale);
    for (const token of tokens.slice(this.#blocks.length)) {
      const made = [...html("div", {}, ...nodes([token], links)).childNodes];
      this.parent.append(...made);
      this.#blocks.push({ raw: token.raw, nodes: made });
    }
  }
}
