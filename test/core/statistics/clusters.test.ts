import fc from 'fast-check';
import { expect, test } from 'vitest';
import {
  bootstrapMean,
  bootstrapRatioDifference,
  clusteredRate,
  type Estimate,
  rate,
  shareOf,
} from '../../../core/statistics/index.js';
import { range } from '../../../core/util/arrays.js';
import { Random } from '../../../core/util/random.js';

interface Design {
  sizes: number[];
  /** Draws one cluster's chance of a hit. */
  chance(random: Random): number;
  truth: number;
}

const even = (clusters: number, size: number): number[] => Array(clusters).fill(size);
const clustersOf = (sizes: number[]): number[] => sizes.flatMap((size, cluster) => Array(size).fill(cluster));

function draw({ sizes, chance }: Design, random: Random): number[] {
  return sizes.flatMap((size) => {
    const own = chance(random);
    return range(size).map(() => Number(random.chance(own)));
  });
}

function coverage(design: Design, runs: number, estimate: (hits: number[]) => Estimate | null): number {
  const random = new Random('coverage');
  const covered = range(runs).filter(() => {
    const { low, high } = estimate(draw(design, random)) as Estimate;
    return low <= design.truth && design.truth <= high;
  });
  return covered.length / runs;
}

const copies: Design = { sizes: even(10, 60), chance: (random) => Number(random.chance(0.2)), truth: 0.2 };
const scenes: Design = { sizes: even(20, 30), chance: (random) => (random.chance(0.3) ? 0.9 : 0.05), truth: 0.305 };
const rareScenes: Design = { sizes: even(20, 30), chance: (random) => (random.chance(0.08) ? 1 : 0.01), truth: 0.0892 };
const uneven: Design = { sizes: [200, 80, ...even(120, 1)], chance: (random) => random.next() ** 3, truth: 0.25 };

test.each(Object.entries({ copies, scenes, rareScenes, uneven }))(
  'the interval covers the truth on %s, where that of independent samples does not',
  (_, design) => {
    const clusters = clustersOf(design.sizes);
    expect(coverage(design, 1000, (hits) => shareOf(hits, clusters))).toBeGreaterThan(0.94);
    expect(coverage(design, 200, (hits) => shareOf(hits))).toBeLessThan(0.6);
  },
);

test.each([0, 2, 10])('ten pictures in 60 copies each, of which %i flip, count as ten', (flipped) => {
  const clusters = clustersOf(even(10, 60));
  const hits = clusters.map((cluster) => cluster < flipped);
  expect(shareOf(hits, clusters)).toEqual({ ...rate(flipped, 10), count: 60 * flipped, total: 600, effective: 10 });
});

test('many clusters whose samples disagree count for more than one each', () => {
  const design: Design = { sizes: even(400, 10), chance: () => 0.3, truth: 0.3 };
  expect(shareOf(draw(design, new Random(1)), clustersOf(design.sizes))?.effective).toBeGreaterThan(2000);
});

test('samples that stand alone, or whose partners are not eligible, keep the plain interval', () => {
  expect(clusteredRate([1, 0, 0], [1, 1, 1], [7, 8, 9])).toEqual(rate(1, 3));
  expect(clusteredRate([1, 0, 0], [1, 0, 1], [7, 7, 9])).toEqual(rate(1, 2));
  expect(clusteredRate([0, 0], [0, 0], [7, 7])).toBeNull();
});

test('clusters never narrow an interval', () => {
  fc.assert(
    fc.property(fc.array(fc.tuple(fc.boolean(), fc.nat(8)), { minLength: 1, maxLength: 80 }), (samples) => {
      const hits = samples.map(([hit]) => hit);
      const clusters = samples.map(([, cluster]) => cluster);
      const [plain, wide] = [shareOf(hits), shareOf(hits, clusters)] as Estimate[];
      return wide.low >= 0 && wide.low <= plain.low + 1e-12 && wide.high >= plain.high - 1e-12 && wide.high <= 1;
    }),
    { seed: 1 },
  );
});

test('the bootstraps resample whole clusters', () => {
  const clusters = clustersOf(scenes.sizes);
  expect(coverage(scenes, 200, (hits) => bootstrapMean(hits, 1, clusters))).toBeGreaterThan(0.92);
  const hits = draw(scenes, new Random(2));
  const eligible = hits.map(() => 1);
  const none = { hits: hits.map(() => 0), eligible };
  expect(bootstrapRatioDifference({ hits, eligible, clusters }, none, 1)).toEqual(bootstrapMean(hits, 1, clusters));
  expect(bootstrapMean([0, 1, 1], 1, [5, 5, 5])).toBeNull();
});
