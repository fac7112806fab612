// Shapes of work that the main benchmark does not have. Each runs unchanged on either library, in Node or in a page.
// `prepare(lib, saver, size)` sets the scene, and gives the work to time. That throws if its result is wrong.

const thread = (id = crypto.randomUUID(), more = {}) => ({
  configurable: { thread_id: id },
  recursionLimit: 1e5,
  ...more,
});
const times = (count, make) => Array.from({ length: count }, (_, place) => make(place));

function check(got, wanted) {
  if (got !== wanted) throw new Error(`Got ${got}, not ${wanted}.`);
}

/** A graph that gives `node`'s update twenty times. */
function looping({ Annotation, StateGraph, START, END }, checkpointer, channel, node) {
  return new StateGraph(Annotation.Root({ value: Annotation(channel), step: Annotation() }))
    .addNode("work", (state) => ({ ...node(state), step: state.step + 1 }))
    .addEdge(START, "work")
    .addConditionalEdges("work", ({ step }) => (step % 20 ? "work" : END))
    .compile({ checkpointer });
}

/** Twenty steps on a value that is in the thread already. */
const twentySteps = (channel, startWith, node) => async (lib, saver, size) => {
  const [graph, config] = [looping(lib, saver, channel, node), thread()];
  await graph.invoke({ value: startWith(size), step: 19 }, config);
  return async () => check((await graph.invoke({ step: 0 }, config)).step, 20);
};

const chat = ({ MessagesAnnotation, StateGraph, START }, checkpointer, reply) =>
  new StateGraph(MessagesAnnotation).addNode("reply", reply).addEdge(START, "reply").compile({ checkpointer });

const JAPANESE = "ご注文の商品は本日発送いたしました。お届けまで今しばらくお待ちください。".repeat(30);
const record = (place) => ({ id: place, name: `Item ${place}`, tags: ["a", "b"], price: place * 1.5 });

export const SHAPES = {
  "one key of a large object changed": {
    sizes: [1000, 10_000],
    prepare: twentySteps(
      undefined,
      (size) => Object.fromEntries(times(size, (place) => [`key${place}`, record(place)])),
      ({ value, step }) => ({ value: { ...value, [`key${step}`]: record(-step) } }),
    ),
  },
  "a reducer that rebuilds its list": {
    sizes: [1000, 10_000],
    prepare: twentySteps(
      { reducer: (all, more) => [...more, ...all].map((each) => ({ ...each })), default: () => [] },
      (size) => times(size, record),
      ({ step }) => ({ value: [record(-step)] }),
    ),
  },
  "steps beside a value that no node touches": {
    sizes: [1000, 10_000],
    prepare: twentySteps(
      undefined,
      (size) => times(size, record),
      () => ({}),
    ),
  },
  "a turn among long Japanese messages": {
    sizes: [200, 2000],
    async prepare(lib, saver, size) {
      const [graph, config] = [chat(lib, saver, () => ({ messages: [["ai", JAPANESE]] })), thread()];
      await graph.invoke({ messages: times(size, (place) => ["user", place + JAPANESE]) }, config);
      return async () =>
        check((await graph.invoke({ messages: [["user", JAPANESE]] }, config)).messages.length, size + 3);
    },
  },
  "a tenth of the messages removed from the middle": {
    sizes: [200, 2000],
    async prepare(lib, saver, size) {
      const [graph, config] = [chat(lib, saver, () => ({})), thread()];
      await graph.invoke(
        { messages: times(size, (id) => ({ role: "user", content: `Message ${id}`, id: `${id}` })) },
        config,
      );
      const messages = times(size / 10, (place) => new lib.RemoveMessage({ id: `${size / 4 + 5 * place}` }));
      return async () => check((await graph.invoke({ messages }, config)).messages.length, size * 0.9);
    },
  },
  "nested subgraphs": {
    sizes: [4, 40],
    prepare({ Annotation, StateGraph, START }, checkpointer, depth) {
      const around = (inner, options) =>
        new StateGraph(Annotation.Root({ count: Annotation() }))
          .addNode("inner", inner)
          .addEdge(START, "inner")
          .compile(options);
      const nested = times(depth, () => {}).reduce(
        (inner) => around(inner),
        ({ count }) => ({ count: count + 1 }),
      );
      const graph = around(nested, { checkpointer });
      return async () => check((await graph.invoke({ count: 1 }, thread())).count, 2);
    },
  },
  "forks from one checkpoint": {
    sizes: [20, 200],
    async prepare(lib, saver, size) {
      const [graph, config] = [chat(lib, saver, () => ({ messages: [["ai", "Yes"]] })), thread()];
      await graph.invoke({ messages: times(50, (place) => ["user", `Message ${place}`]) }, config);
      const start = (await graph.getState(config)).config;
      return async () => {
        for (let fork = 0; fork < size; fork++)
          check((await graph.invoke({ messages: [["user", `Fork ${fork}`]] }, start)).messages.length, 53);
      };
    },
  },
  "megabytes of text saved and read": {
    sizes: [1, 10],
    prepare(lib, saver, size) {
      const [graph, config] = [looping(lib, saver, undefined, () => ({})), thread()];
      const value = times(size * 1e5, (place) => `${(place * 7919) % 1e9}`.padEnd(10)).join("");
      return async () => {
        await graph.invoke({ value, step: 19 }, config);
        check((await graph.getState(config)).values.value.length, value.length);
      };
    },
  },
  "turns exported and imported": {
    sizes: [100, 1000],
    isOursAlone: true,
    async prepare(lib, saver, size) {
      const [graph, id] = [chat(lib, saver, () => ({ messages: [["ai", "Yes"]] })), crypto.randomUUID()];
      for (let turn = 0; turn < size; turn++)
        await graph.invoke({ messages: [["user", `Turn ${turn}`]] }, thread(id, { durability: "async" }));
      return async () =>
        check(await saver.importThread(await saver.exportThread(id), { threadId: `${id}!` }), `${id}!`);
    },
  },
  "a page of the list of threads": {
    sizes: [1000, 10_000],
    isOursAlone: true,
    async prepare(lib, saver, size) {
      const graph = chat(lib, saver, () => ({}));
      await Promise.all(
        times(size, () => graph.invoke({ messages: [["user", "Hi"]] }, thread(undefined, { durability: "exit" }))),
      );
      return async () => check((await saver.listThreads({ limit: 50 })).length, 50);
    },
  },
};

/** The time of one fresh sample, in milliseconds. */
export async function sample(lib, saver, name, size) {
  const work = await SHAPES[name].prepare(lib, saver, size);
  const started = performance.now();
  await work();
  return performance.now() - started;
}
