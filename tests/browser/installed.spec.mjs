// The packed package, in a project outside the checkout. The cases that download tools are in tests/packaging.
import { mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { build } from "esbuild";
import { root } from "../../scripts/shell.mjs";
import { ask, expectTranscript, openChat, visit } from "../helpers/chat.mjs";
import { samplesOf } from "../helpers/manual.mjs";
import { streamOf } from "../helpers/provider.mjs";
import { expect, expectSavedTurns, expectTurn, ONE_TURN, TWO_TURNS, test } from "../packaging/fixtures.mjs";

const HASHED = /-[A-Z\d]{8}\.(js|wasm)$/;
const ADVICE = /Bundle as an ES module and run `npx threadkeep copy --wasm .*ready\(\{ wasm/;

/** Points the app's imports at files, as a page with no bundler has them. */
function importFrom(project, url) {
  for (const file of ["main.js", "turn.js"]) {
    const source = project.read(file).replace('"threadkeep"', `"${url}/index.js"`);
    project.write(file, source.replace('"threadkeep/widget"', `"${url}/widget.js"`));
  }
}

function bundle(project, options) {
  project.copy("tests/packaging/app/index.html", "out/index.html");
  const entryPoints = ["main.js", "worker.js"];
  return build({ absWorkingDir: project.folder, entryPoints, bundle: true, outdir: "out", ...options });
}

test("the tarball is small, and holds only the product and its licences", async ({ project }) => {
  const { files, size } = await project.installPacked();
  const read = (path) => project.read(`node_modules/threadkeep/${path}`);
  const paths = files.map(({ path }) => path);
  const expected = /^(package\.json|\w+\.md|LICENSE-\w+|dist\/[\w-]+\.(js|js\.map|wasm|txt)|dist\/types\/.+\.d\.ts)$/;
  expect(paths.filter((path) => !expected.test(path))).toEqual([]);
  const ofThisMachine = [root, join(homedir(), ".cargo"), join(homedir(), ".rustup")];
  expect(paths.filter((path) => ofThisMachine.some((folder) => read(path).includes(folder)))).toEqual([]);
  expect(size).toBeLessThan(1_500_000);
  expect(readdirSync(project.at("node_modules")).filter((name) => !name.startsWith("."))).toEqual(["threadkeep"]);
  expect(Object.keys(JSON.parse(read("package.json")).scripts).filter((name) => /install/.test(name))).toEqual([]);

  const notices = read("dist/THIRD-PARTY-NOTICES.txt");
  for (const name of ["@dagrejs/dagre", "@dagrejs/graphlib", "marked", "hono", "valibot", "serde", "rexie", "talc"])
    expect(notices).toContain(`\n${name} `);
  expect(notices).toContain(readFileSync(join(root, "node_modules/hono/LICENSE"), "utf8").trim());
});

test("Node runs a saved turn, and imports every entry that needs no driver", async ({ project, model }) => {
  await project.installPacked();
  expect(await project.run("node", ["node.js", model.baseUrl])).toBe(TWO_TURNS);
  const imports = ["widget", "inspector", "react", "server", "testing"].map((name) => `import "threadkeep/${name}";`);
  project.write("entries.js", imports.join(""));
  await project.run("node", ["entries.js"]);
});

test("the types need neither React nor Node's types", async ({ project }) => {
  await project.installPacked();
  const entries = ["", "/widget", "/inspector", "/server", "/testing"];
  project.write("all.ts", entries.map((name, place) => `export * as e${place} from "threadkeep${name}";`).join(""));
  const options = ["--noEmit", "--strict", "--module", "nodenext", "--lib", "esnext,dom"];
  await project.run(join(root, "node_modules/.bin/tsc"), [...options, "all.ts"]);
});

test("script tags and a worker run from a copy on the page's own host", async ({ project, page, host, openApp }) => {
  await project.installPacked();
  await project.npx("threadkeep", "copy", "threadkeep");
  importFrom(project, "/threadkeep");
  await openApp(await host(project.folder));
  await expectSavedTurns(page);
});

test("script tags and a worker run from another origin, as from a CDN", async ({ project, page, host, openApp }) => {
  await project.installPacked();
  importFrom(project, `${await host(project.at("node_modules"))}/threadkeep/dist`);
  await openApp(await host(project.folder));
  await expectSavedTurns(page);
});

test("`threadkeep copy` keeps older files, leaves out the server's, and explains itself", async ({ project }) => {
  await project.installPacked();
  mkdirSync(project.at("public"));
  for (const file of ["widget.js", "widget-panel-AAAAAAAA.js"]) project.write(`public/${file}`, "older");
  await project.npx("threadkeep", "copy", "public");
  expect(project.read("public/widget-panel-AAAAAAAA.js")).toBe("older");
  expect(project.read("public/widget.js")).toBe(project.read("node_modules/threadkeep/dist/widget.js"));
  expect(readdirSync(project.at("public")).filter((file) => /server|testing|cli|map|partial/.test(file))).toEqual([]);
  await expect(project.npx("threadkeep", "copy")).rejects.toThrow("Usage: threadkeep copy");
  await expect(project.npx("threadkeep", "copy", "main.js")).rejects.toThrow(/threadkeep: EEXIST.*main\.js/);
});

test("the Express example chats, and all that widget.js loads has a hashed name", async ({ project, page, model }) => {
  await project.installPacked();
  await project.npx("threadkeep", "copy", "public/threadkeep");
  const origin = await project.start([join(root, "examples/express.mjs")], { ...model.env, PORT: "0" });
  const loaded = [];
  page.on("request", (request) => loaded.push(...(request.url().match(/(?<=\/threadkeep\/).*/) ?? [])));
  await visit(page, origin);
  await ask(page, "Hi", "Hello.");
  expect(loaded.filter((file) => !HASHED.test(file))).toEqual(["widget.js"]);
  expect(loaded.filter((file) => file.endsWith(".wasm"))).not.toEqual([]);
  await page.reload();
  await expectTranscript(page, ["Hi", "Hello."]);
});

test("the README's shop works as it is printed, in under 40 lines", async ({ project, page, model }) => {
  await project.installPacked();
  for (const name of ["express", "@hono"])
    symlinkSync(join(root, "node_modules", name), project.at("node_modules", name));
  await project.npx("threadkeep", "copy", "public/threadkeep");
  const [[html], [server]] = ["html", "js"].map((language) => samplesOf(join(root, "README.md"), language));
  project.write("public/index.html", html);
  project.write("server.mjs", server);
  model.answer = ({ tools, messages }) =>
    tools && messages.at(-1).role === "user" ? streamOf("", [["list_orders", {}]]) : streamOf("It is on its way.");
  await visit(page, await project.start(["server.mjs"], { ...model.env, PORT: "0" }));
  await ask(page, "Where is my order?", "It is on its way.");
  await expect(page.getByRole("log")).toContainText("1001 shipped2 × Green tea");
  expect((html + server).split("\n").length).toBeLessThan(40);
});

test("under esbuild, the error says what to do, and doing it works", async ({ project, page, host, openApp }) => {
  await project.installPacked();
  for (const format of ["iife", "esm"]) {
    await bundle(project, { format, logLevel: "error" });
    await openApp(await host(project.at("out")));
    await expectTurn(page, "page", ADVICE);
    await page.evaluate(() => addEventListener("threadkeep-error", ({ detail }) => Object.assign(window, { detail })));
    await openChat(page);
    await expect.poll(() => page.evaluate(() => window.detail?.message ?? "")).toMatch(ADVICE);
  }
  await project.npx("threadkeep", "copy", "--wasm", "out");
  expect(readdirSync(project.at("out")).filter((file) => file.endsWith(".js"))).toEqual(["main.js", "worker.js"]);
  await openApp(await host(project.at("out")));
  await expectSavedTurns(page);
});

test("under esbuild, ready() takes the wasm's URL in any format", async ({ project, page, host, openApp }) => {
  await project.installPacked();
  const advice = 'import { ready } from "threadkeep"; import wasm from "threadkeep/threadkeep.wasm"; ready({ wasm });';
  project.write("main.js", advice + project.read("main.js"));
  await bundle(project, { format: "iife", loader: { ".wasm": "file" }, logLevel: "error" });
  await openApp(await host(project.at("out")));
  await expectTurn(page, "page", ONE_TURN);
});
