// Installs what is missing, and skips what is there. Tools go to the user's cache, not onto their PATH.
import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { addToPath, findOnPath, output, root, run } from "./shell.mjs";

const WASM_PACK = "0.14.0";
const GECKODRIVER = "0.36.0";
const MAC_CHROMES = ["Google Chrome", "Chromium"].map((name) => `/Applications/${name}.app/Contents/MacOS/${name}`);

const MAC_FIREFOX = "/Applications/Firefox.app/Contents/MacOS/firefox";
const DEBIAN_POSTGRES = "/usr/lib/postgresql";

const cache = join(process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache"), "threadkeep");

/** Set-up prints to stderr, which leaves stdout to `npm pack --json` and the like. */
function install(what, program, args, env) {
  console.error(`Installing ${what}…`);
  run(program, args, { env, stdout: 2 });
}

export function ensurePackages() {
  const changed = (file) => statSync(join(root, file), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  if (changed("node_modules/.package-lock.json") < changed("package-lock.json")) {
    // `npm pack --dry-run` passes its flag on to this.
    install("npm packages", "npm", ["ci", "--include=dev", "--no-audit", "--no-fund", "--dry-run=false"]);
  }
}

function ensureCargoTool(program, crate, version) {
  const folder = join(cache, `${program}-${version}`);
  addToPath(join(folder, "bin"));
  if (output(program, ["--version"]).split(/\s/)[1] === version) return;
  // These tools do little work, so a quick build matters more than a fast binary.
  install(`${crate} ${version}`, "cargo", ["install", crate, "--version", version, "--locked", "--root", folder], {
    CARGO_PROFILE_RELEASE_OPT_LEVEL: "1",
  });
}

export function ensureWasmTools() {
  if (!existsSync(output("rustc", ["--print", "target-libdir", "--target", "wasm32-unknown-unknown"]))) {
    install("the wasm target", "rustup", ["target", "add", "wasm32-unknown-unknown"]);
  }
  const [, version] = readFileSync(join(root, "Cargo.lock"), "utf8").match(/name = "wasm-bindgen"\s+version = "(.+)"/);
  ensureCargoTool("wasm-bindgen", "wasm-bindgen-cli", version);
}

export function ensureTestTools() {
  ensureWasmTools();
  if (!output("cargo", ["fmt", "--version"]) || !output("cargo", ["clippy", "--version"])) {
    install("rustfmt and clippy", "rustup", ["component", "add", "rustfmt", "clippy"]);
  }
  ensureCargoTool("wasm-pack", "wasm-pack", WASM_PACK);
}

function installFromDebian(packages, advice) {
  if (!findOnPath("apt-get")) {
    console.error(advice);
    process.exit(1);
  }
  const [program, ...prefix] = process.getuid() === 0 ? ["apt-get"] : ["sudo", "apt-get"];
  const env = { DEBIAN_FRONTEND: "noninteractive" };
  install("package lists", program, [...prefix, "update", "-qq"], env);
  install(
    packages.join(", "),
    program,
    [...prefix, "install", "-y", "-qq", "--no-install-recommends", ...packages],
    env,
  );
}

/** Sets CHROMIUM to the browser's path, unless it is set already. */
export function ensureChromium({ withDriver = false } = {}) {
  const find = () =>
    process.env.CHROMIUM ?? findOnPath("chromium", "chromium-browser", "google-chrome") ?? MAC_CHROMES.find(existsSync);
  if (!find() || (withDriver && !findOnPath("chromedriver"))) {
    installFromDebian(
      ["chromium", "chromium-driver"],
      "Install Chrome or Chromium, and put its chromedriver on PATH. Set CHROMIUM if the browser is not found.",
    );
  }
  process.env.CHROMIUM = find();
}

export function ensureFirefox() {
  const find = () => process.env.FIREFOX ?? findOnPath("firefox", "firefox-esr") ?? [MAC_FIREFOX].find(existsSync);
  if (!find()) installFromDebian(["firefox-esr"], "Install Firefox, or set FIREFOX to its path.");
  process.env.FIREFOX = find();
  if (!findOnPath("geckodriver")) ensureCargoTool("geckodriver", "geckodriver", GECKODRIVER);
}

/** The path of `redis-server`. */
export function ensureRedis() {
  if (!findOnPath("redis-server")) installFromDebian(["redis-server"], "Install Redis, and put redis-server on PATH.");
  return findOnPath("redis-server");
}

/** The folder of `initdb` and `postgres`, which Debian keeps off the PATH. */
export function ensurePostgres() {
  const find = () => {
    const versions = existsSync(DEBIAN_POSTGRES) ? readdirSync(DEBIAN_POSTGRES).sort((a, b) => b - a) : [];
    return findOnPath("initdb") ?? versions.map((name) => join(DEBIAN_POSTGRES, name, "bin/initdb")).find(existsSync);
  };
  if (!find()) installFromDebian(["postgresql"], "Install PostgreSQL, and put initdb on PATH.");
  return dirname(realpathSync(find()));
}
