// The messages that a state gained, and the tokens that they took.
import { AIMessage, BaseMessage, type Prices, type Totals, totalUsage, type Usage } from "../api/index.js";
import { isFields } from "./changes.js";

type Counts = Usage[string];

const messagesIn = (state: object) =>
  Object.values(state)
    .flat()
    .filter((value) => BaseMessage.isInstance(value));

export function messagesAdded(before: object, after: object): BaseMessage[] {
  // Only the messages reducer gives out ids. Under another, a message is known by its place.
  const keyOf = (message: BaseMessage, place: number) => message.id ?? place;
  const known = new Set(messagesIn(before).map(keyOf));
  return messagesIn(after).filter((message, place) => !known.has(keyOf(message, place)));
}

/** An agent's running count. A graph of your own may mean something else by `usage`. */
function countsIn({ usage }: { usage?: unknown }): Usage | undefined {
  const fits = isFields(usage) && Object.values(usage).every((counts) => isFields(counts) && "unmetered" in counts);
  return fits ? (usage as Usage) : undefined;
}

/** The running count comes first, because it also has the summaries, which leave no message. */
function spentBetween(before: object, after: object): Parameters<typeof totalUsage>[0] {
  const [earlier = {}, later] = [countsIn(before), countsIn(after)];
  if (!later) {
    return messagesAdded(before, after)
      .filter((message) => AIMessage.isInstance(message))
      .map(({ usage_metadata, response_metadata }) => new AIMessage({ usage_metadata, response_metadata }));
  }
  const grown = Object.entries(later).flatMap(([model, now]) => {
    const growth = (key: keyof Counts) => now[key] - (earlier[model]?.[key] ?? 0);
    const counts = { input: growth("input"), output: growth("output"), unmetered: growth("unmetered") };
    return Object.values(counts).some(Boolean) ? [[model, counts] as const] : [];
  });
  return { usage: Object.fromEntries(grown) };
}

export async function usageBetween(before: object, after: object, prices?: Prices): Promise<Totals | undefined> {
  const totals = await totalUsage(spentBetween(before, after), prices);
  return totals.inputTokens + totals.outputTokens > 0 ? totals : undefined;
}
