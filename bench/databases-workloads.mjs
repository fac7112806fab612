// A workload prepares off the clock, and returns a function that takes one checked sample, in milliseconds.
import assert from "node:assert/strict";
import { line } from "../tests/conformance/helper.mjs";
import { finish, message, reply, route, text } from "./page/nodes.js";

const SEEDING_TURNS = 5;

let threadCount = 0;
const newThread = () => ({ configurable: { thread_id: `t${threadCount++}` }, durability: "sync" });

export function chatOn(lib, checkpointer) {
  const { Annotation, MessagesAnnotation } = lib;
  const State = Annotation.Root({ ...MessagesAnnotation.spec, intent: Annotation(), seen: Annotation() });
  return line(lib, State, { route, reply, finish }).compile({ checkpointer });
}

function check({ messages, seen }, count) {
  assert.equal(seen, count);
  assert.deepEqual(
    messages.map(({ content }) => content),
    Array.from({ length: count }, (_, index) => text(index)),
  );
}

async function timed(work) {
  const start = performance.now();
  const result = await work();
  return [performance.now() - start, result];
}

export async function oneTurn(chat, size) {
  let thread, count;
  async function seed() {
    [thread, count] = [newThread(), size - 2 * SEEDING_TURNS];
    if (count > 0) await chat.invoke({ messages: Array.from({ length: count - 1 }, (_, i) => message(i)) }, thread);
    for (; count < size; count += 2) await chat.invoke({ messages: [message(count)] }, thread);
  }
  await seed();
  return async () => {
    // The thread has outgrown its label.
    if (count >= size * 1.2) await seed();
    const input = { messages: [message(count)] };
    const [time, result] = await timed(() => chat.invoke(input, thread));
    count += 2;
    check(result, count);
    return time;
  };
}

export function manyThreads(chat, size) {
  return async () => {
    const threads = Array.from({ length: size }, newThread);
    const first = message(0);
    const [time, results] = await timed(() =>
      Promise.all(threads.map((thread) => chat.invoke({ messages: [{ ...first }] }, thread))),
    );
    for (const result of results) check(result, 2);
    for (const thread of [threads[0], threads.at(-1)]) check((await chat.getState(thread)).values, 2);
    return time;
  };
}
