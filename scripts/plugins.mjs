// What esbuild needs to be told to bundle the package.
import { createHash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { root } from "./shell.mjs";

const at = (...parts) => join(root, ...parts);

/** The other entries import the API from its built file, so that a program has one runtime. */
export const sharedApi = {
  name: "shared-api",
  setup: (build) => build.onResolve({ filter: /\/api\/index\.js$/ }, () => ({ path: "./index.js", external: true })),
};

/** Copies a wasm file into dist/ under a name that changes with its bytes, and gives that name. */
function emitHashed(file) {
  const bytes = readFileSync(at("build/wasm", file));
  const hash = createHash("sha256").update(bytes).digest("hex").slice(0, 8).toUpperCase();
  const name = file.replace(/\.wasm$/, `-${hash}.wasm`);
  writeFileSync(at("dist", name), bytes);
  return name;
}

/** The widget has a wasm of its own, whose values are all Rust data. */
export const chatWasm = {
  name: "chat-wasm",
  setup(build) {
    build.onResolve({ filter: /^#wasm$/ }, () => ({ path: at("build/wasm/chat.js") }));
    build.onLoad({ filter: /wasm.chat\.js$/ }, ({ path }) => ({
      contents: readFileSync(path, "utf8").replace(/(?<=new URL\("\.\/)[\w-]+\.wasm/g, emitHashed),
    }));
    build.onLoad({ filter: /values.codec\.ts$/ }, () => ({ contents: "export const codec = {};" }));
  },
};

/** The launcher is built apart from the `files` that it loads, so that it shares no chunk with them, and is one request. */
export const loadsLater = (files) => ({
  name: "loads-later",
  setup(build) {
    const fileFor = (path) =>
      files.find((file) => file.startsWith(`widget-${basename(path, ".js")}-`) && file.endsWith(".js"));
    build.onResolve({ filter: /^\.\/(panel|inspect)\.js$/ }, ({ path }) => ({
      path: `./${fileFor(path)}`,
      external: true,
    }));
    build.onResolve({ filter: /^#wasm$/ }, () => ({ path: "urls", namespace: "wasm" }));
    build.onLoad({ filter: /^/, namespace: "wasm" }, () => ({
      contents: `export const urls = { whole: () => new URL("./${emitHashed("threadkeep-chat.wasm")}", import.meta.url) };`,
    }));
  },
});

/** marked's one file keeps its HTML renderer from being dropped, so the lexer is built from the sources in its map. */
export const markedLexer = {
  name: "marked-lexer",
  setup(build) {
    const { sources, sourcesContent } = JSON.parse(readFileSync(at("node_modules/marked/lib/marked.esm.js.map")));
    const files = new Map(sources.map((source, place) => [basename(source), sourcesContent[place]]));
    files.set(
      "marked",
      'export { _Lexer as Lexer } from "./Lexer.ts"; export { _Tokenizer as Tokenizer } from "./Tokenizer.ts";',
    );
    const resolve = ({ path }) => ({ path: `node_modules/marked/src/${basename(path)}`, namespace: "marked" });
    build.onResolve({ filter: /^marked$/ }, resolve);
    build.onResolve({ filter: /^/, namespace: "marked" }, resolve);
    build.onLoad({ filter: /^/, namespace: "marked" }, ({ path }) => ({
      contents: files.get(basename(path)),
      loader: "ts",
    }));
  },
};

export const cssAsText = {
  name: "css-as-text",
  setup: (build) =>
    build.onLoad({ filter: /\.css$/ }, async ({ path }) => ({
      contents: (await build.esbuild.transform(readFileSync(path), { loader: "css", minify: true })).code,
      loader: "text",
    })),
};
