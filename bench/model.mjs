// A model server that answers at once, so that the client's work is what is timed.
const usage = { prompt_tokens: 10, completion_tokens: 10, total_tokens: 20 };
const CITIES = ["Graz", "Linz", "Wien"];

const times = (count, make) => Array.from({ length: count }, (_, place) => make(place));

/** Results are answered with their first words. A question is a count and a kind, or else gets three calls. */
function reply(id, question, results) {
  if (results.length > 0) return { words: results };
  const [, count, kind] = question.match(/^(\d+) ?(\w*)$/) ?? [];
  if (question.startsWith("Summarise")) return { words: ["They asked about fares."] };
  if (!count || kind === "calls") {
    const call = (index) => ({
      index,
      id: `${id}c${index}`,
      type: "function",
      function: { name: "fare", arguments: JSON.stringify({ city: CITIES[index % 3] }) },
    });
    return { words: [], tool_calls: times(count ?? 3, call) };
  }
  if (kind === "fares") {
    const fares = times(count, (euros) => ({ city: CITIES[euros % 3], euros }));
    return { words: JSON.stringify({ fares }).match(/.{1,16}/g) };
  }
  return { words: times(count, (place) => (kind === "Japanese" ? "発送しました。" : `w${place} `)) };
}

function bodyOf(id, stream, question, results) {
  const { words, tool_calls } = reply(id, question, results);
  const [common, finish_reason] = [{ id, model: "bench" }, tool_calls ? "tool_calls" : "stop"];
  if (!stream) {
    const message = { role: "assistant", content: words.join(""), tool_calls };
    return JSON.stringify({ ...common, choices: [{ index: 0, message, finish_reason }], usage });
  }
  const deltas = [{ role: "assistant", content: "", tool_calls }, ...words.map((content) => ({ content }))];
  const chunks = [
    ...deltas.map((delta) => ({ choices: [{ index: 0, delta }] })),
    { choices: [{ index: 0, delta: {}, finish_reason }] },
    { choices: [], usage },
  ];
  return `${chunks.map((chunk) => `data: ${JSON.stringify({ ...common, ...chunk })}\n\n`).join("")}data: [DONE]\n\n`;
}

/** Writing 5,000 chunks takes longer than sending them, so each body is written once. */
const bodies = new Map();

export async function answerAsModel(req, res) {
  const { messages, stream } = JSON.parse(Buffer.concat(await req.toArray()));
  const texts = messages
    .slice(messages.findLastIndex(({ role }) => role !== "tool"))
    .map(({ content }) => String(content).slice(0, 20));
  const asked = [`r${messages.length}`, stream, texts[0], texts.slice(1)];
  const key = JSON.stringify(asked);
  if (!bodies.has(key)) bodies.set(key, Buffer.from(bodyOf(...asked)));
  res.setHeader("Content-Type", stream ? "text/event-stream" : "application/json");
  res.end(bodies.get(key));
}
