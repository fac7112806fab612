// Just enough of the wasm binary format to read a module's sections and write them back.

export const SECTION = { custom: 0, type: 1, import: 2, function: 3, export: 7, element: 9, code: 10, data: 11 };
const FUNCTION_NAMES = 1;

export class Reader {
  at = 0;

  constructor(bytes) {
    this.bytes = bytes;
  }

  get isDone() {
    return this.at >= this.bytes.length;
  }

  byte() {
    return this.bytes[this.at++];
  }

  /** A LEB128 number, read as unsigned. */
  number() {
    const byte = this.byte();
    return byte < 128 ? byte : byte - 128 + 128 * this.number();
  }

  /** Bytes that follow their length, as a view of the module's. */
  sized() {
    const length = this.number();
    this.at += length;
    return this.bytes.subarray(this.at - length, this.at);
  }

  name() {
    return this.sized().toString();
  }

  list(readItem) {
    return Array.from({ length: this.number() }, () => readItem(this));
  }

  /** The place of an active segment in the first memory or table. */
  offset() {
    const [mode, opcode, offset] = [this.number(), this.byte(), this.number(), this.byte()];
    if (mode !== 0 || opcode !== 0x41) throw new Error("A segment of the wasm has an unexpected form.");
    return offset;
  }

  /** The rest, as sections or subsections. */
  parts() {
    const parts = [];
    while (!this.isDone) parts.push({ id: this.byte(), bytes: this.sized() });
    return parts;
  }
}

export const number = (value) => (value < 128 ? [value] : [128 | (value & 127), ...number(value >>> 7)]);
export const sized = (bytes) => [...number(bytes.length), ...bytes];
export const list = (items) => [...number(items.length), ...items.flat()];

const readLink = (entry) => ({ name: entry.name(), kind: entry.byte(), index: entry.number() });
const link = ({ name, kind, index }) => [...sized(Buffer.from(name)), kind, ...number(index)];

export class Module {
  constructor(bytes) {
    this.header = bytes.subarray(0, 8);
    this.sections = new Reader(bytes.subarray(8)).parts();
  }

  /** Reads the section with this id, or the custom one with this name. */
  read(wanted) {
    for (const { id, bytes } of this.sections) {
      const reader = new Reader(bytes);
      if (wanted === (id === SECTION.custom ? reader.name() : id)) return reader;
    }
    throw new Error(`The wasm has no section ${wanted}.`);
  }

  replace(id, bytes) {
    this.sections.find((section) => section.id === id).bytes = Buffer.from(bytes);
  }

  dropCustomSections(pattern) {
    const isDropped = ({ id, bytes }) => id === SECTION.custom && pattern.test(new Reader(bytes).name());
    this.sections = this.sections.filter((section) => !isDropped(section));
  }

  /** Only functions are imported, each with the index of its type. */
  imports() {
    return this.read(SECTION.import).list((entry) => ({ from: entry.name(), ...readLink(entry) }));
  }

  setImports(imports) {
    this.replace(SECTION.import, list(imports.map((entry) => [...sized(Buffer.from(entry.from)), ...link(entry)])));
  }

  exports() {
    return this.read(SECTION.export).list(readLink);
  }

  setExports(exports) {
    this.replace(SECTION.export, list(exports.map(link)));
  }

  /** Of each function that is not imported. `start` is its place in the `section`, which is how relocations find it. */
  bodies() {
    return this.read(SECTION.code).list((entry) => {
      const bytes = entry.sized();
      return { bytes, start: entry.at - bytes.length, section: entry.bytes };
    });
  }

  /** Of each function that is not imported. */
  parameterCounts() {
    const byType = this.read(SECTION.type).list((entry) => {
      const [, parameters] = [entry.byte(), entry.sized(), entry.sized()];
      return parameters.length;
    });
    return this.read(SECTION.function).list((entry) => byType[entry.number()]);
  }

  /** By function index. */
  functionNames() {
    const parts = this.read("name").parts();
    const names = new Reader(parts.find(({ id }) => id === FUNCTION_NAMES).bytes);
    return new Map(names.list((entry) => [entry.number(), entry.name()]));
  }

  addFunctionNames(names) {
    const entries = names.map(([index, name]) => [...number(index), ...sized(Buffer.from(name))]);
    const bytes = Buffer.from([...sized(Buffer.from("name")), FUNCTION_NAMES, ...sized(list(entries))]);
    this.sections.push({ id: SECTION.custom, bytes });
  }

  /** The function in each slot of the table. */
  table() {
    const segments = this.read(SECTION.element).list((entry) => {
      let slot = entry.offset();
      return entry.list(() => [slot++, entry.number()]);
    });
    return new Map(segments.flat());
  }

  /** `end` is a segment's place in the section, which is how relocations find it. */
  dataSegments() {
    return this.read(SECTION.data).list((entry) => ({ address: entry.offset(), bytes: entry.sized(), end: entry.at }));
  }

  toBuffer() {
    const framed = this.sections.flatMap(({ id, bytes }) => [Buffer.from([id, ...number(bytes.length)]), bytes]);
    return Buffer.concat([this.header, ...framed]);
  }
}
