// Loads the wasm: at once in Node, and in the background in a page. A page gets the core, which
// has graphs and savers, until it first needs the whole.
import { connect, urls } from "#wasm";
import { createBridge } from "./bridge.js";
import { errorOf, type ThreadkeepError } from "./errors.js";
import { instantiate, instantiateNow, switchTo, type WasmSource } from "./instance.js";
import { nodeModule } from "./node.js";

export type { WasmSource };

export type Part = "core" | "whole";

let loaded: Part | undefined;
const loading: { [Each in Part]?: Promise<void> } = {};
let crash: ThreadkeepError | undefined;
const pendingCalls = new Set<(error: unknown) => void>();

const has = (part: Part) => loaded === part || loaded === "whole";

function panicked(message: string): void {
  crash = errorOf("INTERNAL_ERROR", `threadkeep has crashed. What was saved is safe; reload to go on. ${message}`);
  for (const reject of pendingCalls) reject(crash);
}

function start(part: Part, instance: WebAssembly.Instance): void {
  if (has(part)) return;
  switchTo(instance);
  if (!loaded) connect(createBridge(panicked));
  loaded = part;
}

/** A bundle that is not an ES module has no `import.meta.url` to start from. */
function placeOf(part: Part): URL | undefined {
  try {
    return (urls[part] ?? urls.whole)();
  } catch {
    return undefined;
  }
}

function loadError(source: WasmSource | undefined, cause: unknown): ThreadkeepError {
  const place = typeof source === "string" || source instanceof URL ? ` from ${source}` : "";
  const advice =
    "Bundle as an ES module and run `npx threadkeep copy --wasm <the bundle's folder>`, or call ready({ wasm: itsUrl }). A CSP must allow 'wasm-unsafe-eval'.";
  return errorOf("WASM_UNAVAILABLE", `Could not load the wasm${place}: ${cause}. ${advice}`, { cause });
}

/** Loads the whole wasm from disk, where there is a disk. */
function loadFromDisk(source: WasmSource | undefined): boolean {
  const files = nodeModule("node:fs");
  const isFile =
    source instanceof URL ? source.protocol === "file:" : typeof source === "string" && !/^https?:/.test(source);
  if (!files || !isFile) return false;
  try {
    start("whole", instantiateNow(files.readFileSync(source as URL | string)));
  } catch (cause) {
    throw loadError(source, cause);
  }
  return true;
}

/** Loads `part` from `source`, unless a load that is under way succeeds. */
function load(part: Part, source: WasmSource | undefined): Promise<void> {
  const attempt = () =>
    (source ? instantiate(source) : Promise.reject("its URL is not known")).then(
      (instance) => start(part, instance),
      (cause: unknown) => Promise.reject(loadError(source, cause)),
    );
  const own: Promise<void> = (loading[part]?.catch(attempt) ?? attempt()).finally(() => {
    if (loading[part] === own) loading[part] = undefined;
  });
  loading[part] = own;
  return own;
}

async function need(part: Part, given?: WasmSource): Promise<void> {
  if (has(part) || loadFromDisk(given ?? placeOf("whole"))) return;
  // A program that makes a saver and then a model loads one file.
  if (part === "core") await undefined;
  if (has(part)) return;
  try {
    await (given ? load(part, given) : (loading.whole ?? loading[part] ?? load(part, placeOf(part))));
  } catch (error) {
    // A place that is given outranks a load from the default place that goes on to fail.
    if (loading.whole) return need(part);
    if (!has(part)) throw error;
  }
}

/** Waits for the whole wasm, or says where it is. No call needs this first. */
export const ready = ({ wasm }: { wasm?: WasmSource } = {}): Promise<void> => need("whole", wasm);

/** Starts loading, and says whether the part is there. A failure is reported by the first call. */
export function preload(part: Part = "core"): boolean {
  if (!has(part)) need(part).catch(() => {});
  return has(part);
}

export function requireWasm(what: string): void {
  if (!preload())
    throw errorOf("WASM_NOT_READY", `${what} needs the wasm, which has not loaded yet. Await ready() first.`);
}

/** Every asynchronous call into Rust goes through here. It starts at once if the wasm is there. */
export function call<T>(work: () => Promise<unknown>, part: Part = "whole"): Promise<T> {
  if (crash) return Promise.reject(crash);
  if (!has(part)) return need(part).then(() => call(work, part));
  return new Promise<T>((resolve, reject) => {
    const pending = work() as Promise<T>;
    pendingCalls.add(reject);
    pending.then(resolve, reject).then(() => pendingCalls.delete(reject));
  });
}
