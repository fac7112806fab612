// Reads a function's body. It knows the instructions that rustc emits by default, and refuses any other.
import { Reader } from "./binary.mjs";

export const OP = {
  unreachable: 0x00,
  end: 0x0b,
  call: 0x10,
  /** Each opcode up to this one can change which instruction runs next. */
  callIndirect: 0x11,
  localGet: 0x20,
  localTee: 0x22,
  firstLoad: 0x28,
  lastStore: 0x3e,
  i32Const: 0x41,
  refNull: 0xd0,
  refFunc: 0xd2,
};
const [BR_TABLE, F32_CONST, F64_CONST, PREFIX] = [0x0e, 0x43, 0x44, 0xfc];

/** The first and last of some opcodes, and how many numbers follow each. */
const OPERANDS = [
  [0x00, 0x01, 0],
  [0x02, 0x04, 1], // block, loop, if
  [0x05, 0x05, 0],
  [0x0b, 0x0b, 0],
  [0x0c, 0x0d, 1], // br, br_if
  [0x0f, 0x0f, 0],
  [0x10, 0x10, 1], // call
  [0x11, 0x11, 2], // call_indirect
  [0x1a, 0x1b, 0],
  [0x1c, 0x1c, 2], // select, with its type
  [0x20, 0x26, 1], // locals, globals and tables
  [0x28, 0x3e, 2], // loads and stores
  [0x3f, 0x42, 1], // the memory's size, and integer constants
  [0x45, 0xc4, 0],
  [0xd0, 0xd0, 1], // ref.null
  [0xd1, 0xd1, 0],
  [0xd2, 0xd2, 1], // ref.func
];
/** By the number after the prefix: conversions, then bulk memory and tables. */
const PREFIXED_OPERANDS = [0, 0, 0, 0, 0, 0, 0, 0, 2, 1, 2, 1, 2, 1, 2, 1, 1, 1];

function countOperands(opcode, reader) {
  if (opcode === BR_TABLE) return reader.number() + 1;
  if (opcode === PREFIX) return PREFIXED_OPERANDS[reader.number()];
  return OPERANDS.find(([first, last]) => opcode >= first && opcode <= last)?.[2];
}

/** The type of each local, and each instruction with the place of its first operand. */
export function readBody(body) {
  const reader = new Reader(body);
  const locals = reader.list(() => Array(reader.number()).fill(reader.byte())).flat();
  const instructions = [];
  while (!reader.isDone) {
    const opcode = reader.byte();
    instructions.push({ opcode, at: reader.at });
    if (opcode === F32_CONST || opcode === F64_CONST) {
      reader.at += opcode === F32_CONST ? 4 : 8;
      continue;
    }
    const count = countOperands(opcode, reader);
    if (count === undefined) throw new Error(`The wasm has an unknown instruction, 0x${opcode.toString(16)}.`);
    for (let skipped = 0; skipped < count; skipped++) reader.number();
  }
  return { locals, instructions };
}
