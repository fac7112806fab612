import { readFileSync } from "node:fs";

/** The code blocks of a page of the manual that are in `language`. */
export const samplesOf = (page, language) =>
  [...readFileSync(page, "utf8").matchAll(/^```(\w+)\n(.*?)^```/gms)]
    .filter(([, tag]) => tag === language)
    .map(([, , code]) => code);
