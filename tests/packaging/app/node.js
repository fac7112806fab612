import { MemorySaver } from "threadkeep";
import { turn } from "./turn.js";

const saver = new MemorySaver();
await turn(process.argv[2], "node", saver);
console.log(await turn(process.argv[2], "node", saver));
