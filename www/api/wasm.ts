// Loads the wasm: at once in Node, and in the background in a page.
import initAsync, { connect, initSync } from "#wasm";
import { createBridge } from "./bridge.js";
import { errorOf, type ThreadkeepError } from "./errors.js";
import { nodeModule } from "./node.js";

export type WasmSource = string | URL | Response | Promise<Response> | BufferSource | WebAssembly.Module;

let isLoaded = false;
let loading: Promise<void> | undefined;
let crash: ThreadkeepError | undefined;
const pendingCalls = new Set<(error: unknown) => void>();

const defaultUrl = () => new URL("./threadkeep.wasm", import.meta.url);

function start(): void {
  connect(
    createBridge((message) => {
      crash = errorOf("INTERNAL_ERROR", `threadkeep has crashed. What was saved is safe; reload to go on. ${message}`);
      for (const reject of pendingCalls) reject(crash);
    }),
  );
  isLoaded = true;
}

function loadError(source: WasmSource, cause: unknown): ThreadkeepError {
  const place = typeof source === "string" || source instanceof URL ? ` from ${source}` : "";
  const advice =
    "Serve threadkeep/threadkeep.wasm and call ready({ wasm: itsUrl }). A CSP must allow 'wasm-unsafe-eval'.";
  return errorOf("WASM_UNAVAILABLE", `Could not load the wasm${place}: ${cause}. ${advice}`, { cause });
}

/** Loads the wasm from disk, where there is a disk. */
function loadFromDisk(source: WasmSource): boolean {
  const files = nodeModule("node:fs");
  const isFile =
    source instanceof URL ? source.protocol === "file:" : typeof source === "string" && !/^https?:/.test(source);
  if (!files || !isFile) return false;
  try {
    initSync({ module: files.readFileSync(source as URL | string) });
  } catch (cause) {
    throw loadError(source, cause);
  }
  start();
  return true;
}

/** Waits for the wasm, or says where it is. No call needs this first. */
export async function ready({ wasm }: { wasm?: WasmSource } = {}): Promise<void> {
  if (isLoaded) return;
  const source = wasm ?? defaultUrl();
  if (loadFromDisk(source)) return;
  const load = () =>
    initAsync({ module_or_path: source }).then(
      () => void (isLoaded || start()),
      (cause: unknown) => Promise.reject(loadError(source, cause)),
    );
  // A place that is given outranks a load from the default place that goes on to fail.
  if (wasm || !loading) loading = loading ? loading.catch(load) : load();
  const awaited = loading;
  try {
    await awaited;
  } catch (error) {
    if (loading && loading !== awaited) return ready();
    loading = undefined;
    throw error;
  }
}

/** Starts loading, and says whether the wasm is there. A failure is reported by the first call. */
export function preload(): boolean {
  if (!isLoaded) ready().catch(() => {});
  return isLoaded;
}

export function requireWasm(what: string): void {
  if (!preload())
    throw errorOf("WASM_NOT_READY", `${what} needs the wasm, which has not loaded yet. Await ready() first.`);
}

/** Every asynchronous call into Rust goes through here. It starts at once if the wasm is there. */
export function call<T>(work: () => Promise<unknown>): Promise<T> {
  if (crash) return Promise.reject(crash);
  if (!isLoaded) return ready().then(() => call(work));
  return new Promise<T>((resolve, reject) => {
    const pending = work() as Promise<T>;
    pendingCalls.add(reject);
    pending.then(resolve, reject).then(() => pendingCalls.delete(reject));
  });
}
