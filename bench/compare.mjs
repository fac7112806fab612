// What the small benchmarks share: contenders take turns, and each shape of work is a line of medians.
const words = process.argv.slice(2).filter((word) => !word.startsWith("--"));

export const times = (count, make) => Array.from({ length: count }, (_, place) => make(place));

/** A sampler that gives the milliseconds that `work` takes. */
export const timing = (work) => async () => {
  const started = performance.now();
  await work();
  return performance.now() - started;
};

/** The median of each sampler, after a round to warm up. */
export async function medians(samplers, rounds) {
  const samples = samplers.map(() => []);
  for (let round = 0; round <= rounds; round++)
    for (const [place, sample] of samplers.entries()) samples[place].push(await sample());
  return samples.map((all) => all.slice(1).sort((a, b) => a - b)[rounds >> 1]);
}

/**
 * Prints a line, unless the command's words leave it out. `prepare(contender, size)` sets the scene and gives a
 * sampler. The contenders are ours and, if there is one, the peer.
 */
export async function compare(name, sizes, contenders, prepare, rounds = 7) {
  if (words.length > 0 && !words.some((word) => name.includes(word))) return;
  const cells = [];
  for (const size of sizes) {
    const samplers = [];
    for (const contender of contenders) samplers.push(await prepare(contender, size));
    const [ours, peer] = await medians(samplers, process.argv.includes("--quick") ? 1 : rounds);
    cells.push(
      `${size}: ${ours.toFixed(2)} ms${peer ? `, peer ${peer.toFixed(2)} (${(peer / ours).toFixed(1)}×)` : ""}`,
    );
  }
  console.log(`${name.padEnd(48)}${cells.map((cell) => cell.padEnd(44)).join("")}`.trimEnd());
}
