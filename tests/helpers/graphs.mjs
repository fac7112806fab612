// Short ways to make the graphs that tests need. This also runs in a page.
import { line, logged } from "../conformance/helper.mjs";

/** Runs `nodes` in turn, over an appending `log` and the last-value fields `value` and `other`. */
export const pipeline = (lib, nodes, options = { checkpointer: new lib.MemorySaver() }) =>
  line(lib, logged(lib, "value", "other"), nodes).compile(options);

export const chat = (
  lib,
  checkpointer,
  reply = (state) => ({ messages: [["ai", `heard ${state.messages.at(-1).content}`]] }),
) => line(lib, lib.MessagesAnnotation, { reply }).compile({ checkpointer });
