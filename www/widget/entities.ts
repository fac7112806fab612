// Character references in Markdown. Replies seldom have any but the commonest, so the rest are fetched when one does.

const REFERENCE = /&(?:#(\d{1,7}|x[\da-f]{1,6})|(\w+));/gi;
const names = new Map(Object.entries({ amp: "&", lt: "<", gt: ">", quot: '"', apos: "'", nbsp: "\u00a0" }));
let fetched: Promise<void> | undefined;

async function fetchNames(): Promise<void> {
  const { characterEntitiesHtml4 } = await import("character-entities-html4");
  for (const [name, character] of Object.entries(characterEntitiesHtml4)) names.set(name, character);
}

export const decode = (text: string): string =>
  text.replace(REFERENCE, (whole, number?: string, name = "") => {
    const point = Number(`0${number}`);
    return point > 0 && point <= 0x10ffff ? String.fromCodePoint(point) : (names.get(name) ?? whole);
  });

/** A rare reference stays as it was written until the names have come. */
export function decodedNode(text: string): Text {
  const node = new Text(decode(text));
  if ([...text.matchAll(REFERENCE)].some(([, , name]) => name && !names.has(name))) {
    fetched ??= fetchNames().catch(() => {
      fetched = undefined;
    });
    void fetched.then(() => node.replaceData(0, node.length, decode(text)));
  }
  return node;
}
