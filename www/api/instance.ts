// Makes instances of the wasm, and moves a running program from the core to the whole.
import { bind, END_OF_CONSTANTS, imports } from "#wasm";

export type WasmSource =
  string | URL | Response | Promise<Response | WebAssembly.Module> | BufferSource | WebAssembly.Module;

interface Exports {
  memory: WebAssembly.Memory;
  __wbindgen_externrefs: WebAssembly.Table;
}

const PAGE_BYTES = 65_536;

let current: Exports | undefined;

async function compile(given: WasmSource): Promise<WebAssembly.Module> {
  const source = await (typeof given === "string" || given instanceof URL ? fetch(given) : given);
  if (source instanceof ArrayBuffer || ArrayBuffer.isView(source)) return WebAssembly.compile(source as BufferSource);
  if (!(source instanceof Response)) return source;
  if (!source.ok) throw new Error(`the server answered ${source.status}`);
  const canStream = source.headers.get("content-type") === "application/wasm";
  return canStream ? WebAssembly.compileStreaming(source) : WebAssembly.compile(await source.arrayBuffer());
}

export const instantiate = async (source: WasmSource) => WebAssembly.instantiate(await compile(source), imports());

export const instantiateNow = (bytes: BufferSource) =>
  new WebAssembly.Instance(new WebAssembly.Module(bytes), imports());

/**
 * Sends all calls to `instance` from now on. The core is the whole with parts cut out, and every address
 * is the same in both, so runs in progress move with the heap. No call into Rust may be on the stack.
 */
export function switchTo(instance: WebAssembly.Instance): void {
  const [from, to] = [current, instance.exports as unknown as Exports];
  current = to;
  bind(instance);
  if (!from) return;
  to.memory.grow((from.memory.buffer.byteLength - to.memory.buffer.byteLength) / PAGE_BYTES);
  new Uint8Array(to.memory.buffer).set(new Uint8Array(from.memory.buffer, END_OF_CONSTANTS), END_OF_CONSTANTS);
  const [held, handles] = [from.__wbindgen_externrefs, to.__wbindgen_externrefs];
  handles.grow(held.length - handles.length);
  for (let place = 0; place < held.length; place++) handles.set(place, held.get(place));
}
