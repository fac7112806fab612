import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { inspect } from "node:util";
import * as langchain from "@langchain/core/messages";
import { tool as langchainTool } from "@langchain/core/tools";
import { ChatOpenAI } from "@langchain/openai";
import { getEncoding } from "js-tiktoken";
import * as lib from "threadkeep";
import { z } from "zod";
import { collect, gate, thread } from "../conformance/helper.mjs";
import { chat } from "../helpers/graphs.mjs";
import { chunk, startProvider, streamOf } from "../helpers/provider.mjs";

const anyFetch = globalThis.fetch;
globalThis.fetch = (target, init) =>
  new URL(target.url ?? target).hostname === "127.0.0.1"
    ? anyFetch(target, init)
    : assert.fail("Tests reach loopback only.");

const { ChatModel, Command, createAgent, MemorySaver, tool } = lib;

async function modelOn(t, answer, options) {
  const provider = await startProvider(answer);
  t.after(provider.stop);
  return { ...provider, model: new ChatModel({ baseUrl: provider.baseUrl, model: "m", maxRetries: 0, ...options }) };
}

const refuse = (status, error) => (_, response) => void response.writeHead(status).end(JSON.stringify({ error }));
const callsOn =
  (word, calls) =>
  ({ messages }) =>
    messages.at(-1).content === word ? streamOf("", calls) : streamOf("Done.");

test("long texts reach the model whole and in order", async (t) => {
  const { model, requests } = await modelOn(t, callsOn("Read", [["read", {}]]));
  const [page, prompt] = ["page", "prompt"].map((word) => `"${word}" 発送\n`.repeat(9000));
  const tools = [tool(() => page, { name: "read" })];
  await createAgent({ model, tools, systemPrompt: prompt, checkpointer: new MemorySaver() }).invoke(
    { messages: "Read" },
    thread(),
  );
  assert.deepEqual(
    requests[1].body.messages.map(({ content }) => content),
    [prompt, "Read", "", page],
  );
});

test("tokens flow into the messages stream once, under the id that the reply is saved with", async (t) => {
  const { model } = await modelOn(t, () => streamOf("One two three."));
  const graph = chat(lib, new MemorySaver(), async (state, runtime) => ({
    messages: [await model.invoke(state.messages, runtime)],
  }));
  const chunks = await collect(graph.stream({ messages: "Hi" }, thread("t1", { streamMode: "messages" })));
  const { values } = await graph.getState(thread());
  assert.deepEqual(
    chunks.map(([{ content, id }]) => [content, id]),
    ["One ", "two ", "three.", ""].map((text) => [text, values.messages[1].id]),
  );
  const totals = { inputTokens: 10, outputTokens: 5, cost: 0.00007 };
  assert.deepEqual(await lib.totalUsage(values, { m: { input: 2, output: 10 } }), { ...totals, models: { m: totals } });
  assert.equal((await lib.totalUsage(values)).cost, undefined);
});

test("a model's own stream adds up to its reply", async (t) => {
  const { model, requests } = await modelOn(t, () => streamOf("Let me look.", [["fare", { city: "東京" }]]));
  const bound = model.bindTools([tool(() => "", { name: "fare", schema: z.object({ city: z.string() }) })]);
  const reply = (await collect(bound.stream("half \ud83e an emoji"))).reduce((all, next) => all.concat(next));
  assert.deepEqual(
    [reply.content, reply.tool_calls[0].args, reply.usage_metadata.total_tokens],
    ["Let me look.", { city: "東京" }, 15],
  );
  assert.deepEqual(requests[0].body.tools[0].function.parameters.required, ["city"]);
});

test("structured output is checked against its schema", async (t) => {
  const { model } = await modelOn(t, ({ messages }) => streamOf(messages[0].content));
  const structured = model.withStructuredOutput(z.object({ nights: z.number() }));
  assert.deepEqual(await structured.invoke('```json\n{"nights":2}\n```'), { nights: 2 });
  for (const bad of ['{"nights":"two"}', "No idea."])
    await assert.rejects(structured.invoke(bad), { code: "MODEL_INVALID_OUTPUT" });
});

test("a fallback answers with the first model's tools, through its own fetch", async (t) => {
  const { model } = await modelOn(t, refuse(500, {}));
  const fetch = async (_, { body }) => new Response(streamOf(JSON.parse(body).tools[0].function.name));
  const spare = new ChatModel({ baseUrl: "http://127.0.0.1:9/v1", model: "spare", fetch });
  const reply = await model
    .withFallbacks([spare])
    .bindTools([{ name: "fare" }])
    .invoke("Hi");
  assert.deepEqual([reply.content, reply.response_metadata.model_name], ["fare", "spare"]);
});

test("ping names what is wrong, and no error or log holds the key", async (t) => {
  const apiKey = "sk-very-secret";
  const cases = [
    [refuse(401, { message: `Incorrect key ${apiKey}` }), { apiKey }, "MODEL_AUTH", /Check apiKey/],
    [refuse(401, {}), {}, "MODEL_AUTH", /none was given/],
    [refuse(404, { message: "The model `m` does not exist" }), { apiKey }, "MODEL_NOT_FOUND", /name/],
    [refuse(404, { message: "Not found" }), { apiKey }, "MODEL_WRONG_URL", /baseUrl/],
    [() => "<!doctype html>", { apiKey }, "MODEL_WRONG_URL", /web page/],
    [(_, response) => void response.destroy(), { apiKey }, "MODEL_UNREACHABLE", /reached/],
    [() => "", { apiKey: `${apiKey}“` }, "INVALID_ARGUMENT", /paste it again/],
    [() => "", { apiKey, fetch: () => Promise.reject("blocked") }, "MODEL_UNREACHABLE", /blocked/],
  ];
  for (const [answer, options, code, message] of cases) {
    const { model } = await modelOn(t, answer, options);
    const error = await model.ping().catch((error) => error);
    assert.deepEqual([error.code, message.test(error.message)], [code, true], error.message);
    assert.doesNotMatch(
      inspect([error, model], { depth: null, showHidden: true }) + JSON.stringify(model),
      /very-secret/,
    );
  }
});

test("an abort closes the connection", async (t) => {
  const [closed, controller] = [gate(), new AbortController()];
  const { model } = await modelOn(
    t,
    (_, response) => void response.on("close", closed.open).write(chunk({ content: "Well" })),
  );
  await assert.rejects(
    async () => {
      for await (const _ of await model.stream("Hi", { signal: controller.signal })) controller.abort();
    },
    { name: "AbortError" },
  );
  await closed;
});

test("a body that ends just after its reply keeps its connection, and one that never ends is closed", async (t) => {
  const responses = [];
  const { model } = await modelOn(t, (_, response) => {
    responses.push({ response, closed: once(response, "close") });
    response.write(streamOf("Hello."));
  });
  await model.invoke("Hi");
  await model.invoke("Hi");
  const [ending, endless] = responses;
  const { socket } = ending.response;
  ending.response.end();
  await endless.closed;
  assert.equal(socket.destroyed, false);
});

test("an error does not quote a URL that is not valid", async () => {
  for (const baseUrl of ["http://ana:very-secret@127.0.0.1:9/v1", "very-secret/v1"]) {
    const fetch = anyFetch;
    await assert.rejects(new ChatModel({ baseUrl, model: "m", maxRetries: 0, fetch }).invoke("Hi"), ({ message }) =>
      /^(?!.*very-secret).*URL is not valid/.test(message),
    );
  }
});

test("Infinity is no limit, and a limit that is not a count is refused", async (t) => {
  let refusals = 5;
  const { model } = await modelOn(
    t,
    (_, response) => (refusals-- > 0 ? void response.writeHead(503, { "retry-after": 0 }).end() : streamOf("Yes.")),
    { maxRetries: Number.POSITIVE_INFINITY },
  );
  const agent = createAgent({ model, summary: { afterMessages: Number.POSITIVE_INFINITY } });
  assert.equal((await agent.invoke({ messages: Array(30).fill("Hi") })).summary, undefined);
  assert.throws(() => createAgent({ model, summary: { keep: "4" } }), /summary.keep/);
  await assert.rejects(new lib.InMemoryStore().listNamespaces({ limit: -1 }), /limit/);
});

test("behind a summary, the model still sees system messages and the question that its calls answer", async (t) => {
  const { model, requests } = await modelOn(t, () => streamOf("Done."));
  const said = (role, id, more) => ({ role, id, content: id, ...more });
  const messages = [
    said("system", "rules"),
    said("user", "old"),
    said("user", "question"),
    said("ai", "covered"),
    said("ai", "call", { tool_calls: [{ id: "c", name: "fare", args: {} }] }),
    said("tool", "result", { tool_call_id: "c" }),
  ];
  await createAgent({ model }).invoke({ messages, summary: { text: "gist", through: "covered" } });
  assert.deepEqual(
    requests[0].body.messages.map(({ content }) => content.split("\n").at(-1)),
    ["rules", "gist", "question", "call", "result"],
  );
});

test("an agent's approval survives a new saver, and siblings that ran do not run again", async (t) => {
  const { model, requests } = await modelOn(
    t,
    callsOn("go", [
      ["mail", {}],
      ["refund", { cents: 900 }],
    ]),
  );
  const runs = [];
  const tools = [
    tool(() => runs.push("mail"), { name: "mail" }),
    tool((args) => runs.push(args), { name: "refund", needsApproval: true, schema: z.object({ cents: z.number() }) }),
  ];
  const [first, second] = [new MemorySaver(), new MemorySaver()];
  const [asked] = (await createAgent({ model, tools, checkpointer: first }).invoke({ messages: "go" }, thread()))
    .__interrupt__;
  assert.deepEqual(asked.value, { type: "approval", tool: "refund", callId: "call_1", args: { cents: 900 } });
  await second.importThread(await first.exportThread("t1"));
  const [agent, answer] = [
    createAgent({ model, tools, checkpointer: second }),
    new Command({ resume: { [asked.id]: { type: "edit", args: { cents: 450 } } } }),
  ];
  assert.equal((await agent.invoke(answer, thread())).messages.at(-1).content, "Done.");
  await assert.rejects(agent.invoke(answer, thread()), { code: "STALE_ANSWER" });
  assert.deepEqual(runs, ["mail", { cents: 450 }]);
  assert.match(requests.at(-1).body.messages.at(-1).content, /changed the arguments to \{"cents":450\}/);
});

test("a tool that is cut off runs again only if it is repeatable, and then with the same key", async (t) => {
  const { model } = await modelOn(
    t,
    callsOn("go", [
      ["look", {}],
      ["pay", {}],
    ]),
  );
  const [controller, keys] = [new AbortController(), { look: [], pay: [] }];
  const hanging = (name, repeatable) =>
    tool(
      (_, { idempotencyKey, signal }) => {
        if (keys[name].push(idempotencyKey) > 1) return "again";
        const stopped = new Promise((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)));
        if (keys.look.length > 0 && keys.pay.length > 0) controller.abort();
        return stopped;
      },
      { name, repeatable },
    );
  const agent = createAgent({
    model,
    tools: [hanging("look", true), hanging("pay", false)],
    checkpointer: new MemorySaver(),
  });
  await assert.rejects(agent.invoke({ messages: "go" }, thread("t1", { signal: controller.signal })), {
    name: "AbortError",
  });
  const { messages } = await agent.invoke(null, thread());
  assert.deepEqual([messages[2].content, keys.look[1], keys.pay.length], ["again", keys.look[0], 1]);
  assert.match(messages[3].content, /outcome is unknown/);
});

test("tools that pause side by side each get their own answer", async (t) => {
  const { model } = await modelOn(
    t,
    callsOn("go", [
      ["ask", { n: 1 }],
      ["ask", { n: 2 }],
    ]),
  );
  const ask = tool(({ n }) => `${n}: ${lib.interrupt(n)}`, { name: "ask" });
  const agent = createAgent({ model, tools: [ask], checkpointer: new MemorySaver() });
  let result = await agent.invoke({ messages: "go" }, thread());
  for (const n of [2, 1])
    result = await agent.invoke(
      new Command({ resume: { [result.__interrupt__.find(({ value }) => value === n).id]: `answer ${n}` } }),
      thread(),
    );
  assert.deepEqual(
    result.messages.slice(2, 4).map(({ content }) => content),
    ["1: answer 1", "2: answer 2"],
  );
});

test("past 20 messages a cheaper model summarises, and the transcript stays whole", async (t) => {
  const [main, cheap] = [
    await modelOn(t, () => streamOf("Fine.")),
    await modelOn(t, () => streamOf("The gist."), { model: "cheap" }),
  ];
  const agent = createAgent({
    model: main.model,
    systemPrompt: "Be brief.",
    summary: { model: cheap.model },
    checkpointer: new MemorySaver(),
  });
  let state;
  for (let turn = 0; turn < 11; turn++) state = await agent.invoke({ messages: `Question ${turn}` }, thread());
  const [system, summary, ...window] = main.requests.at(-1).body.messages;
  assert.deepEqual(
    [system.content, /The gist/.test(summary.content), window.length, state.messages.length],
    ["Be brief.", true, 10, 22],
  );
  assert.deepEqual(Object.keys((await lib.totalUsage(state)).models), ["m", "cheap"]);
});

test("what is remembered reaches that person's other threads, and nobody else's", async (t) => {
  const { model, requests } = await modelOn(t, callsOn("go", [["remember", { note: "Likes tea." }]]));
  const agent = createAgent({
    model,
    store: new lib.InMemoryStore(),
    memory: ({ context }) => ["people", context.user],
  });
  for (const [messages, user] of [
    ["go", "ana"],
    ["Hi", "ana"],
    ["Hi", "bo"],
  ])
    await agent.invoke({ messages }, { context: { user } });
  assert.deepEqual(
    requests.slice(-2).map(({ body }) => JSON.stringify(body.messages).includes("Likes tea.")),
    [true, false],
  );
});

test("the token estimate is within 30% of a real tokenizer's count", async () => {
  const [model, encoding] = [new ChatModel({ model: "m" }), getEncoding("o200k_base")];
  for (const [language, texts] of Object.entries(
    JSON.parse(readFileSync(new URL("../fixtures/languages.json", import.meta.url))),
  )) {
    for (const text of texts) {
      const ratio =
        ((await model.estimateTokens(text)) - (await model.estimateTokens(""))) / encoding.encode(text).length;

      assert.ok(Math.abs(ratio - 1) <= 0.3, `${language}: ${ratio}`);
    }
  }
});

test("LangChain's messages, model and tools work in our graph, and our messages in its model", async (t) => {
  const call = { id: "c1", type: "function", function: { name: "fare", arguments: '{"city":"Graz"}' } };
  const { baseUrl, requests } = await modelOn(t, ({ messages }, response) => {
    const message = {
      role: "assistant",
      ...(messages.length === 2 ? { content: "", tool_calls: [call] } : { content: "Done." }),
    };
    response.setHeader("content-type", "application/json");
    return JSON.stringify({
      id: `reply ${messages.length}`,
      choices: [{ index: 0, message, finish_reason: "stop" }],
      usage: {},
    });
  });
  const fare = langchainTool(({ city }) => `39 EUR to ${city}`, {
    name: "fare",
    schema: z.object({ city: z.string() }),
  });
  const model = new ChatOpenAI({
    model: "m",
    apiKey: "none",
    maxRetries: 0,
    configuration: { baseURL: baseUrl },
  }).bindTools([fare]);
  const graph = new lib.StateGraph(lib.MessagesAnnotation)
    .addNode("model", async (state, runtime) => ({ messages: [await model.invoke(state.messages, runtime)] }))
    .addNode("tools", new lib.ToolNode([fare]))
    .addEdge(lib.START, "model")
    .addConditionalEdges("model", lib.toolsCondition)
    .addEdge("tools", "model")
    .compile({ checkpointer: new MemorySaver() });
  const streamed = await collect(
    graph.stream(
      { messages: [new langchain.SystemMessage("Be brief."), new lib.HumanMessage("go")] },
      thread("t1", { streamMode: "messages" }),
    ),
  );
  assert.deepEqual(
    streamed.map(([{ content }]) => content),
    ["", "39 EUR to Graz", "Done."],
  );
  assert.deepEqual(
    requests[1].body.messages.map(({ role }) => role),
    ["system", "user", "assistant", "tool"],
  );
  const { messages } = (await graph.getState(thread())).values;
  assert.deepEqual(
    messages.map(({ constructor: Class }) => Class),
    [lib.SystemMessage, lib.HumanMessage, lib.AIMessage, lib.ToolMessage, lib.AIMessage],
  );
});

test("a call that has run does not run again after an update, and new input learns of it", async (t) => {
  const { model, requests } = await modelOn(
    t,
    callsOn("go", [
      ["mail", {}],
      ["refund", {}],
    ]),
  );
  const runs = [];
  const tools = ["mail", "refund"].map((name) =>
    tool(() => runs.push(name) && `${name} done`, { name, needsApproval: name === "refund" }),
  );
  const agent = createAgent({ model, tools, checkpointer: new MemorySaver() });
  await agent.invoke({ messages: "go" }, thread());
  await agent.updateState(thread(), { summary: undefined });
  assert.equal((await agent.invoke(null, thread())).__interrupt__.length, 1);
  await agent.invoke({ messages: "Never mind." }, thread());
  const [, , mail, refund] = requests.at(-1).body.messages;
  assert.deepEqual([runs, mail.content, /was not run/.test(refund.content)], [["mail"], "mail done", true]);
});

test("approval cannot be skipped by accident", async () => {
  assert.throws(() => tool(() => "", { name: "refund", needsApproval: () => true }), { code: "INVALID_ARGUMENT" });
  const refund = tool(() => assert.fail("It ran."), { name: "refund", needsApproval: true });
  await assert.rejects(chat(lib, new MemorySaver(), (_, runtime) => refund.invoke({}, runtime)).invoke({}, thread()), {
    code: "APPROVAL_REQUIRED",
  });
});

test("rows that look like content parts reach the model", async (t) => {
  const { model, requests } = await modelOn(t, callsOn("go", [["cards", {}]]));
  await createAgent({
    model,
    tools: [tool(() => [{ type: "card", card: { last4: "4242" } }], { name: "cards" })],
  }).invoke({ messages: "go" });
  assert.match(requests[1].body.messages.at(-1).content, /4242/);
});

test("one message that is too long does not stop later summaries", async (t) => {
  const overflow = refuse(400, { code: "context_length_exceeded" });
  const { model } = await modelOn(t, (body, response) =>
    JSON.stringify(body).length > 5000 ? overflow(body, response) : streamOf("Fine."),
  );
  const agent = createAgent({ model, checkpointer: new MemorySaver() });
  await assert.rejects(agent.invoke({ messages: "word ".repeat(5000) }, thread()), { code: "MODEL_CONTEXT_LENGTH" });
  assert.equal((await agent.invoke({ messages: "Hi" }, thread())).summary.text, "Fine.");
});

test("calls that are sent one by one run once each, and parallel hand-overs all arrive", async () => {
  const tool_calls = [1, 2].map((n) => ({ id: `c${n}`, name: "pass", args: { n } }));
  const input = { messages: [new lib.AIMessage({ tool_calls })] };
  const passing = (give) =>
    new lib.ToolNode([langchainTool(give, { name: "pass", schema: z.object({ n: z.number() }) })]);
  const sending = new lib.StateGraph(lib.MessagesAnnotation)
    .addNode(
      "tools",
      passing(({ n }) => `got ${n}`),
    )
    .addConditionalEdges(lib.START, (state) =>
      tool_calls.map((call) => new lib.Send("tools", { ...state, lg_tool_call: call })),
    )
    .compile();
  const handOver = passing(({ n }) => new Command({ graph: Command.PARENT, goto: new lib.Send("work", { n }) }));
  const handing = new lib.StateGraph(lib.MessagesAnnotation)
    .addNode("desk", chat(lib, undefined, handOver), { ends: ["work"] })
    .addNode("work", ({ n }) => ({ messages: `got ${n}` }))
    .addEdge(lib.START, "desk")
    .compile();
  for (const graph of [sending, handing])
    assert.deepEqual(
      (await graph.invoke(input)).messages.slice(1).map(({ content }) => content),
      ["got 1", "got 2"],
    );
});

test("a LangChain prompt pipes into our model", async (t) => {
  const { model } = await modelOn(t, ({ messages }) => streamOf(messages[0].content));
  const { ChatPromptTemplate } = await import("@langchain/core/prompts");
  assert.equal(
    (await ChatPromptTemplate.fromTemplate("To {city}").pipe(model).invoke({ city: "Graz" })).content,
    "To Graz",
  );
});
