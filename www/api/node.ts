interface NodeModules {
  "node:fs": { readFileSync(path: URL | string): Uint8Array<ArrayBuffer> };
  "node:async_hooks": { AsyncLocalStorage: new <T>() => AsyncLocal<T> };
}

export interface AsyncLocal<T> {
  getStore(): T | undefined;
  run<Result>(store: T, work: () => Result): Result;
}

/** A module of Node's, without an import that a bundler would try to follow. */
export function nodeModule<Name extends keyof NodeModules>(name: Name): NodeModules[Name] | undefined {
  const { process } = globalThis as { process?: { getBuiltinModule?(name: string): unknown } };
  return process?.getBuiltinModule?.(name) as NodeModules[Name] | undefined;
}
