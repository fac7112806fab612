// Real database servers, on loopback, each with a temporary folder of its own.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { ensurePostgres, ensureRedis } from "../../scripts/setup.mjs";
import { output } from "../../scripts/shell.mjs";

const HOST = "127.0.0.1";
const PORT_ATTEMPTS = 5;

const newFolder = (name) => mkdtempSync(join(tmpdir(), `threadkeep-${name}-`));
const remove = (folder) => rmSync(folder, { recursive: true, force: true, maxRetries: 5 });

async function freePort() {
  const server = createServer().listen(0, HOST);
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** Resolves once the server says that it is ready, to a function that ends it as a crash would. */
async function launch({ program, args, options, readiness, signal }, port) {
  const child = spawn(program, args(port), { ...options, stdio: ["ignore", "pipe", "pipe"] });
  const kill = () => child.kill(signal);
  process.once("exit", kill);
  const closed = once(child, "close").finally(() => process.off("exit", kill));
  let log = "";
  await new Promise((resolve, reject) => {
    const hear = (text) => {
      log += text;
      if (readiness.test(log)) resolve();
    };
    for (const stream of [child.stdout, child.stderr]) stream.on("data", hear);
    closed.then(() => reject(new Error(`${program} did not start:\n${log}`)), reject);
  });
  return async () => {
    kill();
    await closed;
  };
}

async function serve(server, folder, urlAt) {
  let port, crash;
  for (let attempt = 1; !crash; attempt++) {
    port = await freePort();
    // Another test may take the port first.
    crash = await launch(server, port).catch((error) => (attempt < PORT_ATTEMPTS ? undefined : Promise.reject(error)));
  }
  return {
    url: urlAt(port),
    /** Crashes the server, awaits `whileDown`, and starts it again with the same data and port. */
    async restart(whileDown) {
      await crash();
      try {
        await whileDown?.();
      } finally {
        crash = await launch(server, port);
      }
    },
    async stop() {
      await crash();
      remove(folder);
    },
  };
}

/** Every write reaches the disk before it is acknowledged. `settings` are more arguments for the server. */
export function startRedis(settings = []) {
  const folder = newFolder("redis");
  const durable = ["--appendonly", "yes", "--appendfsync", "always", "--save", ""];
  const server = {
    program: ensureRedis(),
    args: (port) => ["--bind", HOST, "--port", String(port), "--dir", folder, ...durable, ...settings],
    readiness: /Ready to accept connections/,
    signal: "SIGKILL",
  };
  return serve(server, folder, (port) => `redis://${HOST}:${port}`);
}

/** With PostgreSQL's default durability. */
export async function startPostgres() {
  const [programs, folder] = [ensurePostgres(), newFolder("postgres")];
  const options = { cwd: folder, env: { ...process.env, LC_ALL: "C" } };
  // PostgreSQL refuses to run as root.
  if (process.getuid?.() === 0) {
    [options.uid, options.gid] = ["-u", "-g"].map((flag) => Number(output("id", [flag, "nobody"])));
    chownSync(folder, options.uid, options.gid);
  }
  const cluster = ["-D", folder, "-U", "postgres", "--auth=trust", "--encoding=UTF8", "--no-sync"];
  await promisify(execFile)(join(programs, "initdb"), cluster, options);
  const server = {
    program: join(programs, "postgres"),
    args: (port) => ["-D", folder, "-h", HOST, "-p", String(port), "-k", ""],
    options,
    readiness: /ready to accept connections/,
    // An immediate shutdown, which takes the server's children with it and needs recovery.
    signal: "SIGQUIT",
  };
  return serve(server, folder, (port) => `postgres://postgres@${HOST}:${port}/postgres`);
}

/** A file, in the shape of a server. */
export function startSqlite() {
  const folder = newFolder("sqlite");
  return { url: `sqlite:${join(folder, "threads.db")}`, stop: async () => remove(folder) };
}
