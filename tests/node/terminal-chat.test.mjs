import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { startProvider, streamOf } from "../helpers/provider.mjs";

const script = fileURLToPath(new URL("../../examples/terminal-chat.mjs", import.meta.url));

test("the terminal chat carries on by thread, and finishes a reply that failed", async (t) => {
  let isRefusing = false;
  const provider = await startProvider(({ messages }, response) =>
    isRefusing ? void response.writeHead(401).end("{}") : streamOf(`I have ${messages.length}`),
  );
  const cwd = mkdtempSync(join(tmpdir(), "threadkeep-chat-"));
  t.after(() => {
    provider.stop();
    rmSync(cwd, { recursive: true });
  });
  async function session(thread, typed) {
    const env = { ...process.env, LLM_BASE_URL: provider.baseUrl, LLM_API_KEY: "key", LLM_MODEL: "small" };
    const running = promisify(execFile)(process.execPath, [script, thread], { cwd, env });
    running.child.stdin.end(typed);
    return (await running).stdout;
  }

  assert.equal(await session("a", "Hello\n"), "human> ai> I have 1\nhuman> ");
  assert.equal(await session("b", ""), "human> ");
  isRefusing = true;
  assert.match(await session("a", "Again\n"), /^human> Hello\nai> I have 1\nhuman> ai> \[.+\]\n/);
  isRefusing = false;
  assert.equal(await session("a", ""), "human> Hello\nai> I have 1\nhuman> Again\nai> I have 3\nhuman> ");
  assert.equal(provider.requests[0].headers.authorization, "Bearer key");
});
