import { type Child, html } from "../elements/dom.js";

/** Where a reply may lead: the shop's hosts, and URLs from the shop's own data. */
export class Links {
  readonly #given: Set<string | undefined>;

  constructor(
    readonly hosts: string[],
    given: string[],
  ) {
    this.#given = new Set(given.map((url) => parse(url)?.href));
  }

  allowed(target: string | undefined): URL | undefined {
    const url = parse(target);
    return url && (this.hosts.includes(url.host) || this.#given.has(url.href)) ? url : undefined;
  }

  /** Without a place to go, only the content is left. */
  anchor(target: string | undefined, className: string | undefined, ...content: Child[]): HTMLElement {
    const url = this.allowed(target);
    if (!url) return html("span", { class: className }, ...content);
    const away = url.origin === location.origin ? {} : { target: "_blank", rel: "noopener noreferrer" };
    return html("a", { class: className, href: url.href, ...away }, ...content);
  }

  image(source: string | undefined, alt: string): HTMLElement | undefined {
    const url = this.allowed(source);
    return url && html("img", { alt, loading: "lazy", referrerpolicy: "no-referrer", src: url.href });
  }
}

function parse(target: string | undefined): URL | undefined {
  if (typeof target !== "string" || !target.trim()) return undefined;
  try {
    const url = new URL(target, document.baseURI);
    return /^https?:$/.test(url.protocol) && !url.username && !url.password ? url : undefined;
  } catch {
    return undefined;
  }
}
