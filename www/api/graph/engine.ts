import { NativeGraph } from "#wasm";
import { errorOf, refuseOthers, unsupported } from "../errors.js";
import { nativeSaver, Saver } from "../storage/savers.js";
import type { BaseStore } from "../storage/stores.js";
import { preload } from "../wasm.js";
import type { Breakpoints } from "./config.js";
import { type Definition, Program } from "./program.js";

export interface CompileOptions<Node extends string = string> {
  /** A subgraph saves with its parent, unless this is `false`. */
  checkpointer?: Saver | false;
  store?: BaseStore;
  interruptBefore?: Breakpoints<Node>;
  interruptAfter?: Breakpoints<Node>;
  name?: string;
  description?: string;
}

/** A program with its Rust side, which is made once the wasm is there. */
export class Engine {
  readonly program: Program;
  readonly saver: Saver | undefined;
  readonly store: BaseStore | undefined;
  readonly isUnsaved: boolean;
  readonly interruptBefore: Breakpoints | undefined;
  readonly interruptAfter: Breakpoints | undefined;
  #bare: NativeGraph | undefined;
  readonly #bySaver = new WeakMap<Saver, NativeGraph>();

  constructor(
    definition: Definition,
    readonly options: CompileOptions,
  ) {
    refuseOthers(
      options,
      ["checkpointer", "store", "interruptBefore", "interruptAfter", "name", "description"],
      "compile",
    );
    const { checkpointer } = options;
    if ((checkpointer as unknown) === true) throw unsupported('"checkpointer: true"');
    if (checkpointer && !(checkpointer instanceof Saver)) {
      throw errorOf(
        "INVALID_ARGUMENT",
        "The checkpointer must be one of threadkeep's savers, such as MemorySaver or IndexedDBSaver.",
      );
    }
    this.program = new Program(definition);
    this.saver = checkpointer || undefined;
    this.isUnsaved = checkpointer === false;
    ({ store: this.store, interruptBefore: this.interruptBefore, interruptAfter: this.interruptAfter } = options);
    if (preload()) this.shape();
  }

  /** @internal Throws if the graph does not pass its checks. */
  shape(): NativeGraph {
    this.#bare ??= new NativeGraph(this.program.blueprint(this.interruptBefore, this.interruptAfter));
    return this.#bare;
  }

  /** @internal */
  native(saver = this.saver): NativeGraph {
    if (!saver) return this.shape();
    const native = this.#bySaver.get(saver) ?? this.shape().withSaver(saver[nativeSaver]());
    this.#bySaver.set(saver, native);
    return native;
  }
}
