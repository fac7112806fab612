// A fifth of the gzipped code is the numbers of locals. Two locals of one type can swap numbers without
// changing what a function does, so each function takes the numbering that best repeats the code before it.
import { deflateRawSync } from "node:zlib";
import { OP, readBody } from "./code.mjs";

const WINDOW_BYTES = 32_768;
/** wasm-opt puts the most used first, and the rest gain little. */
const TRIED_LOCALS = 12;
const ONE_BYTE = 128;

function renumber(body, parameters, dictionary) {
  const { locals, instructions } = readBody(body);
  const uses = instructions.filter(({ opcode }) => opcode >= OP.localGet && opcode <= OP.localTee).map(({ at }) => at);
  const tried = locals.slice(0, Math.min(TRIED_LOCALS, Math.max(ONE_BYTE - parameters, 0)));
  const swap = (a, b) => {
    for (const at of uses) body[at] = body[at] === a ? b : body[at] === b ? a : body[at];
  };
  const cost = () => deflateRawSync(body, { dictionary }).length;
  let best = cost();
  for (let a = 0; a < tried.length; a++) {
    for (let b = a + 1; b < tried.length; b++) {
      if (tried[a] !== tried[b]) continue;
      swap(parameters + a, parameters + b);
      const size = cost();
      if (size < best) best = size;
      else swap(parameters + a, parameters + b);
    }
  }
}

/** Changes the module's bytes in place. */
export function renumberLocals(module) {
  const parameters = module.parameterCounts();
  for (const [place, { bytes, start, section }] of module.bodies().entries())
    renumber(bytes, parameters[place], section.subarray(Math.max(start - WINDOW_BYTES, 0), start));
}
