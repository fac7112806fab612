// Random graphs as plain data, and how to build one on either library.
import { list, sum } from "../conformance/helper.mjs";

/** The shapes that meet a known fault of LangGraph.js are left out: see tests/conformance/README.md. */
export function randomGraph(random, parent = "") {
  const depth = parent.length;
  const names = ["e", "b", "d", "a", "c", "f"].slice(0, 2 + random.below(depth ? 2 : 5)).map((name) => name + parent);
  const flavour = random.pick(["plain", "sends", "deferred", "join"]);
  const joinAt = flavour === "join" && names.length > 2 ? 2 + random.below(names.length - 2) : undefined;
  const join = joinAt && { sources: [names[0], names[1 + random.below(joinAt - 1)]], target: names[joinAt] };
  // A join's target has no other trigger.
  const targets = names.filter((name) => name !== join?.target);
  const nodes = names.map((name, place) => {
    const later = targets.filter((other) => names.indexOf(other) > place);
    return {
      name,
      kind: random.pick([
        "write",
        "write",
        "write",
        "silent",
        "ask",
        "ask twice",
        "flaky",
        "jump",
        "overwrite",
        "custom",
        depth < 2 ? "subgraph" : "write",
      ]),
      isAsync: random.chance(0.5),
      setsLast: random.chance(0.2),
      defer: flavour === "deferred" && place > 0 && random.chance(0.4),
      retries: random.chance(0.15),
      next: random.some(later, 0.3),
      choices: [random.pick(targets), ...random.some(later, 0.5)],
      router: random.pick([undefined, undefined, "one", "many", flavour === "sends" ? "send" : undefined]),
    };
  });
  // Only a node that adds to the log may send, or a loop would double its tasks at every step.
  for (const node of nodes)
    if (node.router === "send" && (depth > 1 || ["silent", "subgraph"].includes(node.kind))) node.router = "one";
  for (const node of nodes.filter(({ kind }) => kind === "subgraph")) node.inner = randomGraph(random, node.name);
  const entries = [names[0]];
  for (const [place, name] of names.entries()) {
    const isReached = name === join?.target || place === 0 || nodes.some(({ next }) => next.includes(name));
    if (!isReached) (random.chance(0.3) ? entries : nodes[random.below(place)].next).push(name);
  }
  const breakpoints = () => (random.chance(0.2) ? random.some(names, 0.4) : []);
  return { nodes, entries, join, flavour, interruptBefore: breakpoints(), interruptAfter: breakpoints() };
}

const nextMacrotask = () => new Promise((resolve) => setImmediate(resolve));

/** `calls` counts how often each node has started. */
export function buildGraph(lib, plan, calls, checkpointer) {
  const isInner = !checkpointer;
  const State = lib.Annotation.Root({
    [isInner ? "inner" : "log"]: list(lib),
    total: isInner ? lib.Annotation() : sum(lib),
    last: lib.Annotation(),
  });
  const builder = new lib.StateGraph(State);
  const size = (state) => (state.log ?? state.inner ?? []).length;
  const choose = (node, state) => (size(state) < 7 ? node.choices[size(state) % node.choices.length] : lib.END);
  for (const node of plan.nodes) {
    const act = (state, runtime) => {
      calls[node.name] = (calls[node.name] ?? 0) + 1;
      const note = (text) => ({
        [isInner ? "inner" : "log"]: [`${node.name} saw ${state.item ?? size(state)}${text}`],
        ...(!isInner && { total: 1 }),
        ...(node.setsLast && { last: `${node.name}${text}` }),
      });
      if (node.kind === "silent") return undefined;
      if (node.kind === "ask") return note(` ${runtime.interrupt(`${node.name}?${state.item ?? ""}`)}`);
      if (node.kind === "ask twice")
        return note(
          ` ${runtime.interrupt(`${node.name}?${state.item ?? ""}`)} ${runtime.interrupt(`${node.name}??${state.item ?? ""}`)}`,
        );
      if (node.kind === "jump") return new lib.Command({ update: note(""), goto: choose(node, state) });
      if (node.kind === "overwrite" && !isInner) return { ...note(""), total: new lib.Overwrite(100) };
      if (node.kind === "custom") runtime.writer(node.name);
      if (node.kind === "flaky" && calls[node.name] === 1) {
        // It fails late, so that its siblings have finished on both libraries.
        return nextMacrotask().then(() => Promise.reject(Object.assign(new Error("flaky"), { name: "Flaky" })));
      }
      return note("");
    };
    const action = node.inner
      ? buildGraph(lib, node.inner, calls)
      : node.isAsync
        ? async (...parts) => act(...parts)
        : act;
    const retryPolicy =
      node.retries && !node.inner ? { initialInterval: 0, jitter: false, logWarning: false } : undefined;
    builder.addNode(node.name, action, { defer: node.defer, retryPolicy, ends: node.choices });
  }
  for (const name of plan.entries) builder.addEdge(lib.START, name);
  if (plan.join) builder.addEdge(plan.join.sources, plan.join.target);
  for (const node of plan.nodes) {
    for (const name of node.next) builder.addEdge(node.name, name);
    const routers = {
      one: (state) => choose(node, state),
      many: (state) => (size(state) < 5 ? node.choices : []),
      send: (state) =>
        size(state) < 4
          ? [1, 2].map((item) => new lib.Send(node.choices.at(-1), { item: `${node.name}.${item}` }))
          : [],
    };
    if (node.router) builder.addConditionalEdges(node.name, routers[node.router], [...node.choices, lib.END]);
  }
  return builder.compile({ checkpointer, interruptBefore: plan.interruptBefore, interruptAfter: plan.interruptAfter });
}
