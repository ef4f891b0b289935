import { memoize } from '../../../../core/util/memoize.js';
import { mapValues } from './raster.js';
import { fromTable } from './setting.js';

export const gaussianNoise = fromTable(
  { small: [0.04, 0.06, 0.08, 0.09, 0.1], large: [0.08, 0.12, 0.18, 0.26, 0.38] },
  (picture, deviation, { random }) => mapValues(picture, (level) => level + 255 * deviation * random.normal()),
);

export const speckleNoise = fromTable(
  { small: [0.06, 0.1, 0.12, 0.16, 0.2], large: [0.15, 0.2, 0.35, 0.45, 0.6] },
  (picture, deviation, { random }) => mapValues(picture, (level) => level * (1 + deviation * random.normal())),
);

export const impulseNoise = fromTable(
  { small: [0.01, 0.02, 0.03, 0.05, 0.07], large: [0.03, 0.06, 0.09, 0.17, 0.27] },
  (picture, share, { random }) => mapValues(picture, (level) => (random.chance(share) ? 255 * random.int(2) : level)),
);

export const shotNoise = fromTable(
  { small: [500, 250, 100, 75, 50], large: [60, 25, 12, 5, 3] },
  (picture, photonsAtWhite, { random }) => {
    const distributions = photonDistributions(photonsAtWhite);
    return mapValues(picture, (level) => (255 * quantile(distributions[level], random.next())) / photonsAtWhite);
  },
);

/** For each level, the cumulative Poisson distribution of its photon count. Higher counts than white's are clipped. */
const photonDistributions = memoize((photonsAtWhite: number): Float64Array[] =>
  Array.from({ length: 256 }, (_, level) => {
    const mean = (photonsAtWhite * level) / 255;
    const cumulative = new Float64Array(photonsAtWhite);
    for (let count = 0, chance = Math.exp(-mean), total = 0; count < photonsAtWhite; count++) {
      total += chance;
      cumulative[count] = total;
      chance *= mean / (count + 1);
    }
    return cumulative;
  }),
);

function quantile(cumulative: Float64Array, share: number): number {
  let low = 0;
  let high = cumulative.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (cumulative[middle] <= share) low = middle + 1;
    else high = middle;
  }
  return low;
}
