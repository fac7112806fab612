// Builds the package in dist/, and the demo in build/, from www/ and the built wasm.
import { createHash } from "node:crypto";
import { copyFileSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { noticesFor } from "./notices.mjs";
import { root, run } from "./shell.mjs";

const at = (...parts) => join(root, ...parts);
const NOTICES = "THIRD-PARTY-NOTICES.txt";

/** The other entries import the API from its built file, so that a program has one runtime. */
const sharedApi = {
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
const chatWasm = {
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
const loadsLater = (files) => ({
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

export async function buildPackage() {
  const esbuild = await import("esbuild");
  const common = { absWorkingDir: root, bundle: true, format: "esm", target: "es2022" };
  const cssAsText = {
    name: "css-as-text",
    setup: (build) =>
      build.onLoad({ filter: /\.css$/ }, async ({ path }) => ({
        contents: (await esbuild.transform(readFileSync(path), { loader: "css", minify: true })).code,
        loader: "text",
      })),
  };
  const build = ({ plugins = [], ...options }) =>
    esbuild.build({ ...common, logLevel: "warning", metafile: true, plugins: [...plugins, cssAsText], ...options });
  const bundled = [];
  const ship = async (options) => {
    const { metafile } = await build({ outdir: "dist", ...options });
    bundled.push(...Object.keys(metafile.inputs));
    return Object.keys(metafile.outputs).map((file) => basename(file));
  };
  rmSync(at("dist"), { recursive: true, force: true });

  const split = { minify: true, sourcemap: true, splitting: true };
  await ship({ ...split, entryPoints: { index: "www/api/index.ts" }, chunkNames: "[name]-[hash]" });
  const later = await ship({
    ...split,
    entryPoints: ["www/widget/panel.ts", "www/widget/inspect.ts"],
    entryNames: "widget-[name]-[hash]",
    charset: "utf8",
    plugins: [chatWasm, sharedApi],
  });
  await ship({
    entryPoints: { widget: "www/widget/index.ts" },
    minify: true,
    sourcemap: true,
    plugins: [loadsLater(later)],
  });
  await ship({ entryPoints: { inspector: "www/inspector/index.ts" }, minify: true, plugins: [sharedApi] });
  for (const file of ["threadkeep.wasm", "threadkeep-core.wasm"])
    copyFileSync(at("build/wasm", file), at("dist", file));
  const forPages = [...readdirSync(at("dist")).filter((file) => !file.endsWith(".map")), NOTICES];

  const { peerDependencies } = JSON.parse(readFileSync(at("package.json"), "utf8"));
  const savers = ["sqlite", "postgres", "redis"].map((name) => [name, `www/savers/${name}.ts`]);
  await ship({
    entryPoints: { server: "www/server/index.ts", ...Object.fromEntries(savers) },
    external: Object.keys(peerDependencies),
    plugins: [sharedApi],
  });
  await ship({ entryPoints: { testing: "www/testing/index.ts" }, plugins: [chatWasm] });
  await ship({
    entryPoints: { cli: "www/cli/main.ts" },
    platform: "node",
    define: { FILES_FOR_PAGES: JSON.stringify(forPages) },
  });
  writeFileSync(at("dist", NOTICES), noticesFor(bundled));

  run("tsc", ["--noCheck"], { stdout: 2 });
  for (const program of ["shop", "cli"]) rmSync(at("dist/types", program), { recursive: true });
  copyFileSync(at("www/react.d.ts"), at("dist/types/react.d.ts"));
  writeFileSync(at("dist/react.js"), "// This entry has only types.\nexport {};\n");

  await build({ entryPoints: { shop: "www/shop/main.ts" }, outdir: "build", platform: "node" });
}
