// A user's project outside the checkout, with the packed package installed and the files of app/.
import { execFile, spawn } from "node:child_process";
import { cpSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify, stripVTControlCharacters } from "node:util";
import { root } from "../../scripts/shell.mjs";

// npm tells its scripts where the checkout is, which would mislead the npm that runs in here.
const inherited = Object.entries(process.env).filter(([name]) => !/^npm_(config_local_prefix|package_)/.test(name));
const ENV = { ...Object.fromEntries(inherited), NEXT_TELEMETRY_DISABLED: "1" };

export class Project {
  folder = realpathSync(mkdtempSync(join(tmpdir(), "threadkeep-project-")));
  #servers = [];

  constructor() {
    this.write("package.json", '{ "private": true, "type": "module" }');
    this.copy("tests/packaging/app");
  }

  at = (...parts) => join(this.folder, ...parts);
  read = (file) => readFileSync(this.at(file), "utf8");
  write = (file, text) => writeFileSync(this.at(file), text);
  /** `from` is in the checkout. */
  copy = (from, to = ".") => cpSync(join(root, from), this.at(to), { recursive: true });

  /** Gives what the program printed. */
  async run(program, args, env) {
    const options = { cwd: this.folder, env: { ...ENV, ...env }, maxBuffer: 2 ** 26 };
    const { stdout } = await promisify(execFile)(program, args, options).catch((error) => {
      throw Object.assign(error, { message: error.message + error.stdout });
    });
    return stdout.trim();
  }

  /** Runs an installed program, and never downloads one. */
  npx = (...args) => this.run("npx", ["--no", "--", ...args]);

  install = (packages, env) => this.run("npm", ["install", "--no-audit", "--no-fund", ...packages], env);

  /** Packs the package as it is built, installs it with `others`, and gives npm's account of the tarball. */
  async installPacked(...others) {
    const [tarball] = JSON.parse(await this.run("npm", ["pack", root, "--json", "--ignore-scripts"]));
    await this.install([`./${tarball.filename}`, ...others]);
    return tarball;
  }

  /** Starts a Node program, and gives the origin that it prints. */
  start(args, env) {
    const server = spawn(process.execPath, args, { cwd: this.folder, env: { ...ENV, ...env } });
    this.#servers.push(server);
    let log = "";
    return new Promise((resolve, reject) => {
      const hear = (text) => {
        log += text;
        const [origin] = stripVTControlCharacters(log).match(/http:\/\/127\.0\.0\.1:\d+(?=\D)/) ?? [];
        if (origin) resolve(origin);
      };
      for (const stream of [server.stdout, server.stderr]) stream.on("data", hear);
      server.on("close", () => reject(new Error(`${args.join(" ")} ended:\n${log}`)));
    });
  }

  remove() {
    for (const server of this.#servers) server.kill();
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
  }
}
