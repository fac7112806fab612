// The demo model's mouth: the OpenAI protocol, word by word.
import { Hono } from "hono";
import { bearerAuth } from "hono/bearer-auth";
import { streamSSE } from "hono/streaming";
import { decide, type WireRequest } from "./rules.js";

const WORD_MS = 40;
const LONGEST_REPLY_MS = 1200;

export function demoModel(token: string, stats: { modelCalls: number }): Hono {
  return new Hono().use(bearerAuth({ token })).post("/chat/completions", async (context) => {
    stats.modelCalls++;
    const request = await context.req.json<WireRequest>();
    const [{ messages }, decision] = [request, decide(request)];
    const deltas =
      "say" in decision
        ? decision.say.split(request.tools ? /(?<=\S)(?=\s)|(?<=[、。はを])/ : /$/).map((content) => ({ content }))
        : [
            {
              tool_calls: [
                {
                  index: 0,
                  id: `call_${messages.length}`,
                  type: "function",
                  function: { name: decision.call, arguments: JSON.stringify(decision.args) },
                },
              ],
            },
          ];
    return streamSSE(context, async (stream) => {
      const send = (chunk: object) =>
        stream.writeSSE({ data: JSON.stringify({ object: "chat.completion.chunk", model: "demo", ...chunk }) });
      for (const delta of deltas) {
        await stream.sleep(Math.min(WORD_MS, LONGEST_REPLY_MS / deltas.length));
        await send({ choices: [{ index: 0, delta, finish_reason: null }] });
      }
      await send({ choices: [{ index: 0, delta: {}, finish_reason: "say" in decision ? "stop" : "tool_calls" }] });
      // Its tokens are words.
      const prompt_tokens = messages.flatMap(({ content }) => content.split(/\s+/)).length;
      await send({ choices: [], usage: { prompt_tokens, completion_tokens: deltas.length } });
      await stream.writeSSE({ data: "[DONE]" });
    });
  });
}
