import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { test } from "node:test";
import { promisify } from "node:util";
import { startProvider, streamOf } from "../helpers/provider.mjs";

/** Runs an example as a user would, with `typed` as its input, and gives the lines that it printed. */
async function runExample(name, env, typed = []) {
  const running = promisify(execFile)(process.execPath, [`examples/${name}.mjs`], { env });
  running.child.stdin.end(typed.map((line) => `${line}\n`).join(""));
  return (await running).stdout.trim().split("\n");
}

async function provider(context, answer) {
  const started = await startProvider(answer);
  context.after(started.stop);
  return { ...started, env: { LLM_BASE_URL: started.baseUrl, LLM_MODEL: "mock" } };
}

const anthropicStreamOf = (text) =>
  [
    { type: "message_start", message: { id: "m", role: "assistant", usage: { input_tokens: 7, output_tokens: 0 } } },
    { type: "content_block_start", index: 0, content_block: { type: "text", text: "" } },
    { type: "content_block_delta", index: 0, delta: { type: "text_delta", text } },
    { type: "content_block_stop", index: 0 },
    { type: "message_delta", delta: { stop_reason: "end_turn" }, usage: { output_tokens: 3 } },
    { type: "message_stop" },
  ]
    .map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`)
    .join("");

for (const [choice, typed, result] of [
  ["approved", "y", /^Found: The warranty lasts two years\.$/],
  ["edited", "shipping", /^Found: Shipping takes two to four working days\. \(The user changed the arguments/],
  ["declined", "n", /^Found: .*The user does not want this search\./],
]) {
  test(`search-approval: the model is given the outcome of a search that is ${choice}`, async (context) => {
    const { env } = await provider(context, ({ messages }) => {
      const { role, content } = messages.at(-1);
      return role === "tool"
        ? streamOf(`Found: ${content.replaceAll("\n", " ")}`)
        : streamOf("", [["search", { query: "warranty" }]]);
    });
    const [question, reply] = await runExample("search-approval", env, [typed]);
    assert.match(question, /^Search for "warranty"\?/);
    assert.match(reply, result);
  });
}

test("two-providers: one writes the summary, and the other replies from it", async (context) => {
  const replier = await provider(context, () => anthropicStreamOf("Noted."));
  const summariser = await provider(context, () => streamOf("Ada is counting."));
  const env = { ANTHROPIC_BASE_URL: replier.baseUrl, OPENAI_BASE_URL: summariser.baseUrl };
  const printed = await runExample("two-providers", env, ["I am Ada", "two", "three", "four", "five"]);

  assert.deepEqual(printed.slice(6).sort(), [
    "Messages kept: 10. Summary: Ada is counting.",
    "claude-sonnet-4-5: 35 tokens in, 15 out",
    "gpt-4.1-mini: 10 tokens in, 5 out",
  ]);
  assert.match(JSON.stringify(summariser.requests[0].body), /I am Ada/);
  const last = JSON.stringify(replier.requests.at(-1).body);
  assert.match(last, /Ada is counting/);
  assert.doesNotMatch(last, /I am Ada/);
});

test("time-travel: only the step after the fork runs again, and both outcomes are kept", async (context) => {
  const { env, requests } = await provider(context, ({ messages }) =>
    streamOf(
      messages
        .at(-1)
        .content.replace(/^Name.*/, "old bridges")
        .replace("Write a", "A"),
    ),
  );
  assert.deepEqual(await runExample("time-travel", env), [
    "First: A haiku about old bridges.",
    "Second: A haiku about winter rain.",
    "In history: winter rain",
    "In history: old bridges",
  ]);
  assert.equal(requests.length, 3);
});
