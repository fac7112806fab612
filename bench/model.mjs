// A model server that answers at once, so that the client's work is what is timed.
const usage = { prompt_tokens: 10, completion_tokens: 10, total_tokens: 20 };
const CITIES = ["Graz", "Linz", "Wien"];

/** A number is answered with that many words, any other question with three calls, and results with their text. */
function reply(messages) {
  const last = messages.at(-1);
  if (last.role === "tool") return { words: messages.slice(-CITIES.length).map(({ content }) => content) };
  if (Number(last.content)) return { words: Array.from({ length: Number(last.content) }, (_, i) => `w${i} `) };
  const call = (city, index) => ({
    index,
    id: `c${index}`,
    type: "function",
    function: { name: "fare", arguments: JSON.stringify({ city }) },
  });
  return { words: [], tool_calls: CITIES.map(call) };
}

export async function answerAsModel(req, res) {
  const { messages, stream } = JSON.parse(Buffer.concat(await req.toArray()));
  const { words, tool_calls } = reply(messages);
  const [common, finish_reason] = [{ id: `r${messages.length}`, model: "bench" }, tool_calls ? "tool_calls" : "stop"];
  res.setHeader("Content-Type", stream ? "text/event-stream" : "application/json");
  if (!stream) {
    const message = { role: "assistant", content: words.join(""), tool_calls };
    return res.end(JSON.stringify({ ...common, choices: [{ index: 0, message, finish_reason }], usage }));
  }
  const deltas = [{ role: "assistant", content: "", tool_calls }, ...words.map((content) => ({ content }))];
  const chunks = [
    ...deltas.map((delta) => ({ choices: [{ index: 0, delta }] })),
    { choices: [{ index: 0, delta: {}, finish_reason }] },
    { choices: [], usage },
  ];
  res.end(`${chunks.map((chunk) => `data: ${JSON.stringify({ ...common, ...chunk })}\n\n`).join("")}data: [DONE]\n\n`);
}
