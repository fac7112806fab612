import { MemorySaver, ready } from "threadkeep";
import { turn } from "../../turn.js";

const saver = new MemorySaver();

export async function POST({ nextUrl }) {
  if (nextUrl.searchParams.has("ready")) await ready({ wasm: "node_modules/threadkeep/dist/threadkeep.wasm" });
  return new Response(await turn(process.env.LLM_BASE_URL, "server", saver).catch(String));
}
