// Builds the package in dist/, and the demo in build/, from www/ and the built wasm.
import { copyFileSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { noticesFor } from "./notices.mjs";
import { chatWasm, cssAsText, loadsLater, markedLexer, sharedApi } from "./plugins.mjs";
import { root, run } from "./shell.mjs";

const at = (...parts) => join(root, ...parts);
const NOTICES = "THIRD-PARTY-NOTICES.txt";

export async function buildPackage() {
  const esbuild = await import("esbuild");
  const common = { absWorkingDir: root, bundle: true, format: "esm", target: "es2022" };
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
    chunkNames: "widget-[name]-[hash]",
    charset: "utf8",
    plugins: [chatWasm, sharedApi, markedLexer],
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
