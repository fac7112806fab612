import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { output, root } from "../../scripts/shell.mjs";
import { expect, TWO_TURNS, test } from "./fixtures.mjs";

// The crate's dependencies are built already.
const CARGO_TARGET_DIR = resolve(root, process.env.CARGO_TARGET_DIR ?? "target");

test("publint and attw find nothing", async ({ project }) => {
  const { filename } = await project.installPacked("publint@0.3.25", "@arethetypeswrong/cli@0.18.6");
  expect(await project.npx("publint", filename, "--strict", "--level", "warning")).toContain("All good");
  await project.npx("attw", filename, "--profile", "esm-only");
});

test("the crate packages, and its docs build with no warnings", async ({ project }) => {
  const cargo = (...args) =>
    project.run("cargo", [...args, "--locked", "--manifest-path", join(root, "Cargo.toml")], {
      CARGO_TARGET_DIR,
      RUSTDOCFLAGS: "-D warnings",
    });
  await cargo("package", "--allow-dirty");
  for (const target of [[], ["--target", "wasm32-unknown-unknown"]]) await cargo("doc", "--no-deps", ...target);
});

test("the last commit builds and runs when it is installed from a git URL", async ({ project, model }) => {
  test.slow();
  await project.install([`git+${pathToFileURL(root)}#${output("git", ["rev-parse", "HEAD"])}`]);
  expect(await project.run("node", ["node.js", model.baseUrl])).toBe(TWO_TURNS);
});
