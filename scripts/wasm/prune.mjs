// Cuts a wasm down to some of its exports. All that stays keeps its address, so the whole wasm can
// take over the pruned one's memory: see www/api/instance.ts. wasm-opt then drops the dead code.
import { list, number, SECTION, sized } from "./binary.mjs";
import { OP } from "./code.mjs";
import { reach } from "./reach.mjs";

const FUNCREF = 0x70;
const SEGMENT_OF_EXPRESSIONS = 4;

/** The standard library's ways to panic, by their mangled names. None of them returns. */
const PANICS =
  /^_(R[INvtMs_]+Cs[^_]+_|ZN)(4core9panicking|4core.*\d(panic_already_\w+|(unwrap|expect)_failed|\w+_fail)$|5alloc.*\d(handle_(alloc_)?error|capacity_overflow|assert_failed)$|3std.*panic_access_error$)/;
const isPanic = (name) => PANICS.test(name);

/** Each panic calls the export `crash` and traps, so that its message and the code to format it go. */
function shortenPanics(module) {
  const [names, imported] = [module.functionNames(), module.imports().length];
  const { index } = module.exports().find(({ name }) => name === "crash");
  const brief = [0, OP.call, ...number(index), OP.unreachable, OP.end];
  const bodies = module.bodies().map(({ bytes }) => bytes);
  module.replace(SECTION.code, list(bodies.map((body, at) => sized(isPanic(names.get(imported + at)) ? brief : body))));
}

function keepConstants(module, constants) {
  const [{ address, bytes }] = module.dataSegments();
  const whole = Buffer.from(bytes);
  // Only a panic's message reads a `Location`: the address and length of a path, a line and a column.
  const isPath = (offset, size) => whole.toString("latin1", offset, offset + size).endsWith(".rs\0");
  const isLocation = (offset, size) =>
    size === 16 && isPath(whole.readUInt32LE(offset) - address, whole.readUInt32LE(offset + 4) + 1);
  bytes.fill(0);
  for (const { offset, size } of constants)
    if (!isPath(offset, size) && !isLocation(offset, size)) whole.copy(bytes, offset, offset, offset + size);
}

function keepSlots(module, slots) {
  const table = module.table();
  const entries = Array.from({ length: Math.max(...slots) + 1 }, (_, slot) =>
    slots.includes(slot) && table.has(slot)
      ? [OP.refFunc, ...number(table.get(slot)), OP.end]
      : [OP.refNull, FUNCREF, OP.end],
  );
  module.replace(SECTION.element, list([[SEGMENT_OF_EXPRESSIONS, OP.i32Const, 0, OP.end, ...list(entries)]]));
}

/** Prunes `bound`, which wasm-bindgen made of `linked`. */
export function prune(bound, linked, isKept) {
  // Before wasm-bindgen, an export's name ends in a hash, and some exports only describe the others.
  const isRoot = (name) => isKept(name.replace(/_[0-9a-f]{16}$/, "")) && !name.startsWith("__wbindgen_describe");
  const { constants, slots } = reach(linked, isRoot, isPanic);
  shortenPanics(bound);
  keepConstants(bound, constants);
  keepSlots(bound, slots);
  bound.setExports(bound.exports().filter(({ name }) => isKept(name)));
}
