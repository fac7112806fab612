#!/usr/bin/env node
// `threadkeep copy <folder>`, for a site that serves the package's files itself.
import { copyFileSync, mkdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";

/** The build fills this in. */
declare const FILES_FOR_PAGES: string[];

const USAGE = `Usage: threadkeep copy [--wasm] <folder>

Copies the files that pages load, such as widget.js and its wasm, into a folder that your site serves.

  --wasm  Copy only the wasm, to go beside a bundle of your own.`;

const isHashed = (file: string) => /-[A-Z\d]{8}\.\w+$/.test(file);

/** The site may be live, so older files stay, each new one appears whole, and entries follow what they load. */
function copy(files: string[], folder: string): void {
  mkdirSync(folder, { recursive: true });
  for (const file of files.toSorted((a, b) => Number(isHashed(b)) - Number(isHashed(a)))) {
    const partial = join(folder, `${file}.partial`);
    copyFileSync(new URL(file, import.meta.url), partial);
    renameSync(partial, join(folder, file));
  }
}

/** Gives what to print. */
function main(): string {
  const { values, positionals } = parseArgs({
    options: { wasm: { type: "boolean" }, help: { type: "boolean", short: "h" } },
    allowPositionals: true,
  });
  if (values.help) return USAGE;
  const [command, folder, ...others] = positionals;
  if (command !== "copy" || !folder || others.length > 0) throw new Error("Give the command and one folder.");
  const files = FILES_FOR_PAGES.filter((file) => !values.wasm || file.endsWith(".wasm"));
  copy(files, folder);
  return `Copied ${files.length} files into ${folder}.`;
}

try {
  console.log(main());
} catch (error) {
  console.error(`threadkeep: ${(error as Error).message}\n\n${USAGE}`);
  process.exitCode = 1;
}
