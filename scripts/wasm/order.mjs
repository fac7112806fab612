// gzip looks only 32 kB back, so functions that are alike compress better side by side.

const PIECE_BYTES = 6;
const WINDOW_BYTES = 24_000;

function piecesOf(body) {
  const starts = Array.from({ length: Math.max(0, body.length - PIECE_BYTES + 1) }, (_, start) => start);
  return [...new Set(starts.map((start) => body.toString("latin1", start, start + PIECE_BYTES)))];
}

/** Each next body is the one with the largest share of its pieces in the window. A rare piece counts for more. */
function similarOrder(bodies) {
  const pieces = bodies.map(piecesOf);
  const known = new Map(pieces.flat().map((piece) => [piece, { owners: [], inWindow: 0 }]));
  for (const [body, own] of pieces.entries()) for (const piece of own) known.get(piece).owners.push(body);

  const shares = new Float64Array(bodies.length);
  let windowBytes = 0;
  const slide = (body, change) => {
    windowBytes += change * bodies[body].length;
    for (const piece of pieces[body].map((piece) => known.get(piece))) {
      piece.inWindow += change;
      if (piece.inWindow === Math.max(change, 0))
        for (const owner of piece.owners) shares[owner] += change / piece.owners.length / (pieces[owner].length + 1);
    }
  };
  const [left, order] = [new Set(bodies.keys()), []];
  for (let oldest = 0; left.size > 0; ) {
    const next = [...left].reduce((best, body) => (shares[body] > shares[best] ? body : best));
    left.delete(next);
    order.push(next);
    slide(next, 1);
    while (windowBytes > WINDOW_BYTES && oldest < order.length - 1) slide(order[oldest++], -1);
  }
  return order;
}

/** Names the functions for wasm-opt's `--reorder-functions-by-name`. */
export function nameInSimilarOrder(module) {
  const order = similarOrder(module.bodies().map(({ bytes }) => bytes));
  const [imported, names] = [module.imports().length, []];
  for (const [rank, body] of order.entries()) names[body] = [imported + body, String(rank).padStart(6, "0")];
  module.addFunctionNames(names);
}
