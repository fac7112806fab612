// Finds the constants and table slots that some exports can reach. An optimiser cannot, because an
// address looks like any other number, but the linker's relocations tell them apart.
// The format is in WebAssembly/tool-conventions, Linking.md.
import { Reader } from "./binary.mjs";
import { OP, readBody } from "./code.mjs";

const SYMBOL_TABLE = 8;
const [FUNCTION, DATA, SECTION_SYMBOL] = [0, 1, 3];
const [UNDEFINED, EXPLICIT_NAME] = [0x10, 0x40];
const TABLE_RELOCATIONS = [1, 2];
const TYPE_RELOCATION = 6;
const RELOCATIONS_WITH_ADDEND = [3, 4, 5, 8, 9];

function readSymbol(reader) {
  const [kind, flags] = [reader.byte(), reader.number()];
  if (kind === DATA) {
    reader.name();
    return flags & UNDEFINED ? {} : { kind, segment: reader.number(), offset: reader.number(), size: reader.number() };
  }
  const isNamed = kind !== SECTION_SYMBOL && (!(flags & UNDEFINED) || flags & EXPLICIT_NAME);
  return { kind, index: reader.number(), name: isNamed ? reader.name() : "" };
}

/** By their places in the section. */
function readRelocations(reader) {
  reader.number();
  const byOffset = [];
  reader.list(() => {
    const [type, offset, symbol] = [reader.byte(), reader.number(), reader.number()];
    if (RELOCATIONS_WITH_ADDEND.includes(type)) reader.number();
    if (type !== TYPE_RELOCATION) byOffset[offset] = { symbol, isSlot: TABLE_RELOCATIONS.includes(type) };
  });
  return byOffset;
}

/** The relocations in a function, but for those that only make the arguments of a panic. */
function liveRelocations({ bytes, start }, inCode, isPanic) {
  const live = [];
  let inStraightRun = [];
  for (const { opcode, at } of readBody(bytes).instructions) {
    // A load or a store has its alignment first, and then its address.
    const found = inCode[start + at] ?? (opcode >= OP.firstLoad && opcode <= OP.lastStore && inCode[start + at + 1]);
    if (found) inStraightRun.push(found);
    if (opcode > OP.callIndirect) continue;
    if (opcode !== OP.call || !isPanic(found)) live.push(...inStraightRun);
    inStraightRun = [];
  }
  return live;
}

/**
 * `module` is the linker's output under `--emit-relocs`. `isRoot` picks exports, and `isPanic` picks the
 * functions that will read nothing and never return. `constants` are stretches of the first data segment.
 */
export function reach(module, isRoot, isPanic) {
  const linking = module.read("linking");
  linking.number();
  const symbols = new Reader(linking.parts().find(({ id }) => id === SYMBOL_TABLE).bytes).list(readSymbol);
  const [inCode, inData] = ["reloc.CODE", "reloc.DATA"].map((name) => readRelocations(module.read(name)));
  const imported = module.imports().length;
  const [bodies, segments] = [module.bodies(), module.dataSegments()];

  const reached = new Set(module.exports().filter(({ name }) => isRoot(name)));
  const [addressed, constants] = [new Set(), []];
  for (const { kind, name, index, segment, offset, size } of reached) {
    let relocations = [];
    if (kind === FUNCTION && index >= imported && !isPanic(name)) {
      relocations = liveRelocations(bodies[index - imported], inCode, ({ symbol }) => isPanic(symbols[symbol].name));
    } else if (kind === DATA && size > 0) {
      const { bytes, end } = segments[segment];
      const start = end - bytes.length + offset;
      relocations = inData.slice(start, start + size).filter(Boolean);
      if (segment === 0) constants.push({ offset, size });
    }
    for (const { symbol, isSlot } of relocations) {
      reached.add(symbols[symbol]);
      if (isSlot) addressed.add(symbols[symbol].index);
    }
  }
  return { constants, slots: [...module.table()].filter(([, index]) => addressed.has(index)).map(([slot]) => slot) };
}
