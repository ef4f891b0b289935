import { type Results, sampleCount, scaleOf } from '../results/results.js';

/** Each sample's results as an order with ties. Both lists line up with the cells. */
export interface Orders {
  /** The share of the sample's other models that this one beats, a tie counting half. */
  beaten: Float64Array;
  /** Each sample's cells, the best first. */
  bestFirst: Uint32Array;
  hasTies: boolean;
}

/** The first place in `sorted` whose value is not below `value`. */
function placeOf(sorted: Float64Array, value: number): number {
  let low = 0;
  let high = sorted.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (sorted[middle] < value) low = middle + 1;
    else high = middle;
  }
  return low;
}

export function ordersOf(results: Results): Orders {
  const { start, value } = results.cells;
  const orders = { beaten: new Float64Array(value.length), bestFirst: new Uint32Array(value.length), hasTies: false };
  const firstPlace = new Uint32Array(results.models.length);
  const tied = new Uint32Array(results.models.length);
  for (let j = 0; j < sampleCount(results.cells); j++) {
    const from = start[j];
    const costs = value.slice(from, start[j + 1]);
    const size = costs.length;
    if (!scaleOf(results, j).lowerIsBetter) for (let i = 0; i < size; i++) costs[i] = -costs[i];
    const sorted = costs.slice().sort();
    tied.fill(0, 0, size);
    for (let i = 0; i < size; i++) {
      firstPlace[i] = placeOf(sorted, costs[i]);
      orders.bestFirst[from + firstPlace[i] + tied[firstPlace[i]]++] = from + i;
    }
    for (let i = 0; i < size; i++) {
      const others = tied[firstPlace[i]] - 1;
      if (others > 0) orders.hasTies = true;
      orders.beaten[from + i] = size > 1 ? 1 - (firstPlace[i] + others / 2) / (size - 1) : 0.5;
    }
  }
  return orders;
}

/** Whether every model beats or ties every other, at least through others. If not, only the penalty bounds some gaps. */
export function winsGoBothWays({ models, cells, votes }: Results, { beaten, bestFirst }: Orders): boolean {
  const size = models.length;
  const holds = new Uint8Array(size * size);
  for (let j = 0; j < sampleCount(cells); j++) {
    for (let at = cells.start[j] + 1; at < cells.start[j + 1]; at++) {
      const better = bestFirst[at - 1];
      const worse = bestFirst[at];
      holds[cells.model[better] * size + cells.model[worse]] = 1;
      if (beaten[better] === beaten[worse]) holds[cells.model[worse] * size + cells.model[better]] = 1;
    }
  }
  for (const { left, right, outcome } of votes) {
    if (outcome > 0) holds[left * size + right] = 1;
    if (outcome < 1) holds[right * size + left] = 1;
  }
  const reachesAll = (isLinked: (from: number, to: number) => number): boolean => {
    const reached = new Set([0]);
    for (const from of reached) for (let to = 0; to < size; to++) if (isLinked(from, to)) reached.add(to);
    return reached.size === size;
  };
  return reachesAll((a, b) => holds[a * size + b]) && reachesAll((a, b) => holds[b * size + a]);
}
