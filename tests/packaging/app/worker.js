import { turn } from "./turn.js";

addEventListener("message", async ({ data }) => postMessage(await turn(data, "worker").catch(String)));
