// Builds the package in dist/, and the demo in build/, from www/ and the built wasm.
import { copyFileSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { root, run } from "./shell.mjs";

const at = (...parts) => join(root, ...parts);
const quietly = { stdout: 2 };

/** The other entries import the API from its built file, so that a program has one runtime. */
const sharedApi = {
  name: "shared-api",
  setup: (build) => build.onResolve({ filter: /\/api\/index\.js$/ }, () => ({ path: "./index.js", external: true })),
};

/** The widget has a wasm of its own, whose values are all Rust data. */
const chatWasm = {
  name: "chat-wasm",
  setup(build) {
    build.onResolve({ filter: /^#wasm$/ }, () => ({ path: at("build/wasm/chat.js") }));
    build.onLoad({ filter: /values.codec\.ts$/ }, () => ({ contents: "export const codec = {};" }));
  },
};

export async function buildPackage() {
  const { build } = await import("esbuild");
  const common = { absWorkingDir: root, bundle: true, format: "esm", target: "es2022", logLevel: "warning" };
  const forPages = { ...common, minify: true, loader: { ".css": "text" }, sourcemap: true, outdir: "dist" };
  rmSync(at("dist"), { recursive: true, force: true });
  await build({
    ...forPages,
    entryPoints: { index: "www/api/index.ts" },
    splitting: true,
    chunkNames: "[name]-[hash]",
  });
  await build({
    ...forPages,
    entryPoints: { widget: "www/widget/index.ts" },
    splitting: true,
    chunkNames: "widget-[name]-[hash]",
    plugins: [chatWasm, sharedApi],
  });
  const { exports, peerDependencies = {} } = JSON.parse(readFileSync(at("package.json"), "utf8"));
  for (const [name, { types, default: outfile }] of Object.entries(exports)) {
    if (!types || name === "." || name === "./widget") continue;
    await build({
      ...common,
      entryPoints: [types.replace("./dist/types", "www").replace(".d.ts", ".ts")],
      outfile,
      minify: name === "./inspector",
      loader: { ".css": "text" },
      external: Object.keys(peerDependencies),
      plugins: name === "./testing" ? [chatWasm] : [sharedApi],
    });
  }
  await build({
    ...common,
    entryPoints: { shop: "www/shop/main.ts" },
    outdir: "build",
    platform: "node",
    loader: { ".css": "text" },
  });
  run("tsc", ["--noCheck"], quietly);
  rmSync(at("dist/types/shop"), { recursive: true });
  for (const file of ["threadkeep.wasm", "threadkeep-core.wasm", "threadkeep-chat.wasm"])
    copyFileSync(at("build/wasm", file), at("dist", file));
}
