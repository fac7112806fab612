// A reply's Markdown as DOM nodes. HTML in it stays text.
import { characterEntitiesHtml4 } from "character-entities-html4";
import { Marked, type MarkedToken, type Token, Tokenizer, type Tokens } from "marked";
import cjkFriendly from "marked-cjk-friendly";
import { type Child, element, fill } from "./dom.js";
import type { Links } from "./links.js";

/** Several times the longest reply that the server allows. Past it, parsing could stall the page. */
const MAX_PARSED = 20_000;

// An override gives `false` for the usual reading, and `undefined` for none.
const marked = new Marked({ gfm: true, breaks: true }, cjkFriendly(), {
  tokenizer: {
    // With no HTML, what follows a tag is still Markdown. A table's cell has no other way to break a line.
    html: () => undefined,
    tag(source) {
      const raw = source.match(/^<br\s*\/?>/i)?.[0];
      return raw ? ({ type: "br", raw } as never) : undefined;
    },
    // 3~5 days is a range, and 20*30*40 a size.
    del: (source) => (source.startsWith("~~") ? false : undefined),
    emStrong: (source, _masked, before = "") => (/^\d\*\d/.test(before + source.slice(0, 2)) ? undefined : false),
    // Japanese has no space to end a URL with.
    url(source) {
      return Tokenizer.prototype.url.call(this, source.match(/^[!-~]*/)?.[0] ?? "");
    },
  },
});

/** Compiles the parser's patterns, for a caller that is waiting on something else. */
export const warmUp = () => void marked.lexer("A **b** [c](d).\n\n- e\n- f");

function decode(text: string): string {
  return text.replace(/&(?:#(\d{1,7}|x[\da-f]{1,6})|(\w+));/gi, (whole, number?: string, name = "") => {
    const point = Number(`0${number}`);
    if (point > 0 && point <= 0x10ffff) return String.fromCodePoint(point);
    if (name === "apos") return "'";
    return Object.hasOwn(characterEntitiesHtml4, name) ? (characterEntitiesHtml4[name] as string) : whole;
  });
}

function table({ header, rows }: Tokens.Table, links: Links): HTMLElement {
  const row = (tag: "th" | "td", cells: Tokens.TableCell[]) =>
    element(
      "tr",
      {},
      ...cells.map((cell) => element(tag, { class: cell.align ?? undefined }, ...nodes(cell.tokens, links))),
    );
  const body = element("tbody", {}, ...rows.map((cells) => row("td", cells)));
  // What scrolls must be reachable by keyboard.
  return element(
    "div",
    { class: "wide", tabindex: "0" },
    element("table", {}, element("thead", {}, row("th", header)), body),
  );
}

function node(token: MarkedToken, links: Links): Child[] {
  const inner = () => ("tokens" in token && token.tokens ? nodes(token.tokens, links) : []);
  switch (token.type) {
    case "space":
    case "def":
      return [];
    case "paragraph":
      return [element("p", {}, ...inner())];
    case "heading":
      return [element("h3", {}, ...inner())];
    case "blockquote":
    case "strong":
    case "em":
    case "del":
    case "hr":
      return [element(token.type, {}, ...inner())];
    case "br":
      return [element("br"), "\n"];
    case "list": {
      const items = token.items.map((item) => element("li", {}, ...nodes(item.tokens, links)));
      return [token.ordered ? element("ol", { start: `${token.start}` }, ...items) : element("ul", {}, ...items)];
    }
    case "checkbox":
      return [token.checked ? "☑ " : "☐ "];
    case "table":
      return [table(token, links)];
    case "code":
      return [element("pre", { class: "wide", tabindex: "0" }, element("code", {}, token.text))];
    case "codespan":
      return [element("code", {}, token.text)];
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
      return token.tokens ? inner() : [decode(token.text)];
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
      this.#update(marked.lexer(text), links);
    } catch {
      // Nesting without end overflows the parser's stack.
      fill(this.parent, element("p", { class: "plain" }, text));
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
      const made = [...element("div", {}, ...nodes([token], links)).childNodes];
      this.parent.append(...made);
      this.#blocks.push({ raw: token.raw, nodes: made });
    }
  }
}
