// A scripted conversation with a shop's handler, through the same graph as the widget's, with no browser.
import { ready } from "../api/wasm.js";
import { REHEARSAL, RELEASE } from "../server/release.js";
import type { Bubble } from "../widget/bubble.js";
import { Desk, type Identity } from "../widget/native.js";

export type { Bubble };

/** What the shopper types, or does with a card or a form. */
export type Line =
  | string
  | { confirm: boolean }
  | { lookUp: { number: string; email: string } }
  | { handOff: { email?: string; message?: string } };

export interface Turn {
  line: Line;
  /** The words of the replies. */
  text: string;
  /** All that the shopper was shown, cards included. */
  replies: Bubble[];
}

export interface RehearsalOptions {
  /** Sent with each request, such as the cookie of a test customer. */
  headers?: Record<string, string>;
  locale?: string;
  /** What the widget's `context` would say of the page. */
  context?: string;
}

const ORIGIN = "http://localhost";

/** Plays `script` to the handler. Its model and its shop are really called, so a confirmed change is really made. */
export async function rehearse(
  handler: (request: Request, ...extra: unknown[]) => Promise<Response>,
  script: Line[],
  { headers = {}, locale = "en", context = "" }: RehearsalOptions = {},
): Promise<Turn[]> {
  let thrown: unknown;
  async function send(request: Request): Promise<Response> {
    for (const [name, value] of Object.entries({ origin: ORIGIN, ...headers })) request.headers.set(name, value);
    return handler(request, REHEARSAL).catch((error: unknown) => {
      thrown = error;
      throw error;
    });
  }
  const asked = await send(
    new Request(`${ORIGIN}/?action=session`, { method: "POST", body: JSON.stringify({ release: RELEASE }) }),
  );
  if (!asked.ok) throw new Error(`The handler answered ${asked.status}: ${await asked.text()}`);
  await ready();

  let changed = () => {};
  const session = { ...((await asked.json()) as Identity), syncs: false };
  const envelope = { release: RELEASE, guest: crypto.randomUUID(), locale };
  const desk = new Desk({ endpoint: `${ORIGIN}/`, session, envelope }, send, (kind) => kind === "view" && changed());
  const bubbles = () => desk.ask("page", 0, desk.ask("view")?.total ?? 0)?.bubbles ?? [];

  /** Waits until the conversation is at rest, and `isDone`. */
  async function rest(isDone: () => boolean): Promise<void> {
    for (;;) {
      const { isOpening, activity, failure, total, saved } = desk.ask("view") ?? {};
      if (activity === "offline") throw new Error("The handler could not be reached.", { cause: thrown });
      if (failure) throw Object.assign(new Error(failure.message), failure);
      if (!isOpening && !activity && total === saved && isDone()) return;
      await new Promise<void>((resolve) => {
        changed = resolve;
      });
    }
  }

  /** Says whether the line adds a bubble. */
  async function play(line: Line): Promise<boolean> {
    if (typeof line === "string") return desk.act("send", line, context).then(() => Boolean(line.trim()));
    if ("lookUp" in line) return desk.act("lookUp", line.lookUp.number, line.lookUp.email);
    if ("handOff" in line)
      return desk.act("handOff", line.handOff.email ?? "", line.handOff.message ?? "").then(Boolean);
    const last = bubbles().at(-1);
    if (last?.state !== "open") throw new Error(`There is no card to answer. The last message was: ${last?.text}`);
    return desk.act("answer", last.id, line.confirm).then(() => line.confirm);
  }

  try {
    const turns: Turn[] = [];
    for (const line of script) {
      await rest(() => true);
      const before = bubbles().length;
      const addsBubble = await play(line);
      await rest(() => !addsBubble || bubbles().length > before);
      const replies = bubbles()
        .slice(before)
        .filter(({ isShopper }) => !isShopper);
      turns.push({ line, replies, text: replies.flatMap(({ text }) => text || []).join("\n\n") });
    }
    return turns;
  } finally {
    desk.close();
  }
}
