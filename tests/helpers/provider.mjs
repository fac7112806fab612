import { createServer } from "node:http";

export const chunk = (delta, finish_reason = null) =>
  `data: ${JSON.stringify({ choices: [{ index: 0, delta, finish_reason }] })}\n\n`;

const USAGE = `data: ${JSON.stringify({ choices: [], usage: { prompt_tokens: 10, completion_tokens: 5 } })}\n\ndata: [DONE]\n\n`;

/** An OpenAI stream that says `text`, word by word, and makes `calls`, each `[name, args]`. */
export function streamOf(text, calls = []) {
  const words = text.split(/(?<= )/).map((content) => chunk({ role: "assistant", content }));
  const tool_calls = calls.map(([name, args], index) => ({
    index,
    id: `call_${index}`,
    type: "function",
    function: { name, arguments: JSON.stringify(args) },
  }));
  return [...words, ...tool_calls.map((call) => chunk({ tool_calls: [call] })), chunk({}, "stop"), USAGE].join("");
}

/** A model server on loopback. `answer(body, response)` gives a stream's text, or answers by itself. */
export async function startProvider(answer) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const body = JSON.parse(Buffer.concat(await request.toArray()).toString() || "{}");
    requests.push({ body, headers: request.headers, url: request.url });
    response.setHeader("content-type", "text/event-stream");
    const text = await answer(body, response, request);
    if (typeof text === "string") response.end(text);
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  const stop = () => {
    server.close();
    server.closeAllConnections();
  };
  return { baseUrl: `http://127.0.0.1:${server.address().port}/v1`, requests, stop };
}
