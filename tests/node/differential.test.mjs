// Random graphs and random scripts of calls, on threadkeep and on LangGraph.js. SEEDS=5000 runs more.
import assert from "node:assert/strict";
import { test } from "node:test";
import * as peer from "@langchain/langgraph";
import * as ours from "threadkeep";
import { firstDifference } from "../conformance/core.mjs";
import { collect, plain, scope, sorted } from "../conformance/helper.mjs";
import { seeded } from "../helpers/random.mjs";
import { buildGraph, randomGraph } from "../helpers/random-graphs.mjs";

const [FIRST, COUNT] = [Number(process.env.FIRST_SEED ?? 0), Number(process.env.SEEDS ?? 300)];
const THREAD = { configurable: { thread_id: "t" } };

class Side {
  calls = {};

  constructor(lib, plan) {
    this.lib = lib;
    this.graph = buildGraph(lib, plan, this.calls, new lib.MemorySaver());
  }

  history = () => collect(this.graph.getStateHistory(THREAD));

  async #run(input, config, { streams, durability }) {
    const options = { ...config, durability, recursionLimit: 8 };
    if (!streams) return plain(await this.graph.invoke(input, options));
    const chunks = await collect(
      this.graph.stream(input, {
        ...options,
        streamMode: ["values", "updates", "custom"],
        subgraphs: streams === "subgraphs",
      }),
    );
    const comparable = chunks.map((chunk) => plain(chunk.length === 3 ? [scope(chunk[0]), ...chunk.slice(1)] : chunk));
    // Siblings may finish in any order, and the peer's Overwrite carries a private marker.
    return sorted(JSON.parse(JSON.stringify(comparable, (key, value) => (key === "lg_name" ? undefined : value))));
  }

  async perform(step) {
    const { Command } = this.lib;
    const at = step.back === undefined ? THREAD : (await this.history())[step.back].config;
    if (step.kind === "input") return this.#run({ log: [step.text] }, at, step);
    if (step.kind === "continue") return this.#run(null, at, step);
    if (step.kind === "answer") return this.#run(new Command({ resume: step.text }), at, step);
    if (step.kind === "update") return void (await this.graph.updateState(at, { log: [step.text] }, step.asNode));
    const asked = (await this.graph.getState(THREAD)).tasks.flatMap((task) => task.interrupts);
    const resume = Object.fromEntries(
      asked.filter(({ value }) => step.questions.includes(value)).map(({ id }) => [id, step.text]),
    );
    return this.#run(new Command({ resume }), at, step);
  }

  async observe(step) {
    const result = await this.perform(step).catch((error) => ({ threw: error.name }));
    // After a collision the peer's getState throws, and under "exit" it has saved half of the step.
    if (result?.threw === "InvalidUpdateError") return { seen: { result, calls: { ...this.calls } } };
    const brief = ({ values, next, metadata }) => ({
      values,
      next: sorted(next),
      step: metadata?.step,
      source: metadata?.source,
    });
    const history = await this.history();
    const ids = history.map(({ config }) => config.configurable.checkpoint_id);
    const parents = history.map(({ parentConfig }) => ids.indexOf(parentConfig?.configurable.checkpoint_id));
    const now = await this.graph.getState(THREAD).catch(() => undefined);
    return { now, seen: { result, calls: { ...this.calls }, history: history.map(brief), parents } };
  }
}

const hasStops = (plan) =>
  plan.interruptBefore.length + plan.interruptAfter.length > 0 ||
  plan.nodes.some(({ kind, inner }) => kind === "flaky" || (inner && hasStops(inner)));

/** The next call, chosen so as not to meet a known fault of the peer. */
function nextStep(random, plan, now, historyLength, last, number) {
  const open = now?.tasks.flatMap((task) => task.interrupts.map(({ value }) => value)) ?? [];
  const isHalfFinished =
    now?.tasks.some((task) => !now.next.includes(task.name) || task.result) ||
    (last?.isMidStep && now.tasks.length > 0);
  const mayUpdate = !isHalfFinished && !plan.join && plan.flavour !== "deferred";
  const answerLingers = last?.lingers && now.tasks.length > 0;
  const kinds = [
    "input",
    ...(historyLength > 0 && !answerLingers ? ["continue", "continue"] : []),
    ...(mayUpdate ? ["update"] : []),
  ];
  // The peer would give a bare answer to a question that a stopped subgraph has yet to ask.
  const allAsk =
    now?.tasks.every((task) => task.interrupts.length > 0 || !now.next.includes(task.name)) &&
    !now.tasks.some((task) => task.state && plan.nodes.some(({ inner }) => inner && hasStops(inner)));
  if (open.length > 0 && allAsk) kinds.push("answer", "answer");
  if (open.length > 0 && !answerLingers) kinds.push("answer by id", "answer by id", "answer by id");
  const kind = random.pick(kinds);
  const mayGoBack = historyLength > 1 && !kind.startsWith("answer") && !last?.everLingered;
  return {
    kind,
    text: `${kind} ${number}`,
    back: mayGoBack && random.chance(0.3) ? 1 + random.below(historyLength - 1) : undefined,
    asNode: random.chance(0.6) ? random.pick(plan.nodes).name : undefined,
    questions: [random.pick(open), ...random.some(open, 0.4)],
    streams: random.pick([false, false, "outer", "subgraphs"]),
    durability: random.pick(["sync", "sync", "async", "exit"]),
    lingers: kind === "answer",
    everLingered: kind === "answer" || last?.everLingered,
    isMidStep: kind.startsWith("answer") || (kind === "continue" && last?.isMidStep),
  };
}

async function compare(seed) {
  const random = seeded(seed);
  const plan = randomGraph(random);
  const [theirs, mine] = [new Side(peer, plan), new Side(ours, plan)];
  const script = [];
  let [now, historyLength] = [undefined, 0];
  for (let number = 0; number < 8; number++) {
    script.push(nextStep(random, plan, now, historyLength, script.at(-1), number));
    const [expected, actual] = [await theirs.observe(script.at(-1)), await mine.observe(script.at(-1))];
    // The peer crashes when it cannot tell which node ran last.
    if (script.at(-1).kind === "update" && expected.seen.result?.threw === "TypeError") break;
    const present = (state) =>
      expected.now && { values: state.values, tasks: sorted(state.tasks.map(({ name }) => name)) };
    try {
      assert.deepEqual({ ...actual.seen, now: present(actual.now) }, { ...expected.seen, now: present(expected.now) });
    } catch (error) {
      const difference = firstDifference(
        ...[
          { ...expected.seen, now: present(expected.now) },
          { ...actual.seen, now: present(actual.now) },
        ],
      );
      error.message = `Seed ${seed}\n${JSON.stringify(plan)}\n${script.map((step) => JSON.stringify(step)).join("\n")}\n${difference}${difference.startsWith("$.result") ? `\nTheirs: ${JSON.stringify(expected.seen.result)}\nOurs: ${JSON.stringify(actual.seen.result)}` : ""}`;
      throw error;
    }
    if (!expected.now) break;
    [now, historyLength] = [actual.now, actual.seen.history.length];
  }
  return script;
}

test(`${COUNT} random graphs behave as they do on LangGraph.js`, async () => {
  const [kinds, failures] = [new Set(), []];
  for (let seed = FIRST; seed < FIRST + COUNT; seed++) {
    const script = await compare(seed).catch((error) => void failures.push(error));
    for (const { kind, back } of script ?? []) kinds.add(back === undefined ? kind : `${kind} in the past`);
  }
  assert.equal(failures.length, 0, failures.map(({ message }) => message).join("\n\n"));
  assert.equal(kinds.size, 8, "every kind of call was tried");
});
