import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("..", import.meta.url));

export function addToPath(folder) {
  process.env.PATH = folder + delimiter + process.env.PATH;
}

addToPath(join(root, "node_modules", ".bin"));

/** Runs a program in the project's folder, and exits if it fails. Its output goes to `stdout`, a descriptor. */
export function run(program, args, { env, stdout = 1 } = {}) {
  const { status, error } = spawnSync(program, args, {
    cwd: root,
    stdio: [0, stdout, 2],
    env: { ...process.env, ...env },
  });
  if (status === 0) return;
  console.error(`Failed: ${program} ${args.join(" ")}${error ? ` (${error.message})` : ""}`);
  process.exit(status ?? 1);
}

/** What a program prints, or "" if it is missing or fails. */
export function output(program, args) {
  const { status, stdout } = spawnSync(program, args, { cwd: root, encoding: "utf8" });
  return status === 0 ? stdout.trim() : "";
}

export function findOnPath(...names) {
  const folders = process.env.PATH.split(delimiter);
  return names.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
}
