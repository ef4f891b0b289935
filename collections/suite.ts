import { evolveSubsets } from '../core/search/subsets.js';
import { addScaled, dot, rootMeanSquare } from '../core/statistics/algebra.js';
import { range, sum } from '../core/util/arrays.js';
import { Random } from '../core/util/random.js';

/** One model on a collection: 1 or 0 for each original, or in a task with parts a count of those. */
export interface SuiteScores {
  right: number[];
  /** By challenge. */
  flipped: number[][];
  /** Only with parts: the denominators of those two. */
  totals?: { judged: number[]; canFlip: number[][] };
}

const GENERATIONS = 100;
const RANDOM_SUITES = 20;

/** The clean accuracy, then each challenge's flip rate. */
export function ratesOn({ right, flipped, totals }: SuiteScores, originals: number[]): number[] {
  const among = (bits: number[]): number => sum(originals.map((place) => bits[place]));
  return [
    among(right) / (totals ? Math.max(1, among(totals.judged)) : originals.length),
    ...flipped.map((bits, i) => among(bits) / Math.max(1, among(totals?.canFlip[i] ?? right))),
  ];
}

/** Each original's hits beyond its share, on the scale of one original. Where they sum to 0 the ratio is kept. */
function excessOf(hits: number[], totals: number[]): number[] {
  const all = Math.max(1, sum(totals));
  const ratio = sum(hits) / all;
  return hits.map((own, place) => ((own - ratio * totals[place]) * hits.length) / all);
}

/** What a suite should have the same share of as the collection, for each original and less its mean. */
function traitsOf(models: SuiteScores[], labels: number[]): Float64Array[] {
  const traits = [
    ...models.flatMap(({ right, flipped, totals }) =>
      totals
        ? [excessOf(right, totals.judged), ...flipped.map((flips, i) => excessOf(flips, totals.canFlip[i]))]
        : [right, ...flipped],
    ),
    // Samples that are fragile, or sturdy, for the known models tend to be so for the next one.
    ...models.flatMap(({ right, flipped }) => {
      const shares = labels.map((_, place) =>
        right[place] ? sum(flipped.map((bits) => bits[place])) / flipped.length / right[place] : 1,
      );
      return [0, 0.5].map((least) => shares.map((share) => Number(share > least)));
    }),
    ...[...new Set(labels)].map((label) => labels.map((own) => Number(own === label))),
  ];
  const means = traits.map((bits) => sum(bits) / bits.length);
  return labels.map((_, place) => Float64Array.from(traits, (bits, t) => bits[place] - means[t]));
}

/** The originals whose plain rates, which are what a replay counts, come closest to the whole collection's. */
export function pickSuite(models: SuiteScores[], labels: number[], size: number, seed: number): number[] {
  const random = new Random(seed, 'suite');
  const traits = traitsOf(models, labels);
  const candidates = random.shuffled(range(labels.length));
  const open = new Set(candidates);
  const excess = new Float64Array(traits[0].length);
  // Only the product with the excess counts: adding a sample's own length would favour the ordinary ones.
  const greedy = range(size).map(() => {
    let [best, least] = [-1, Infinity];
    for (const place of open) {
      const worsening = dot(excess, traits[place]);
      if (worsening < least) [best, least] = [place, worsening];
    }
    open.delete(best);
    addScaled(excess, 1, traits[best]);
    return best;
  });
  const fitness = (subset: number[]): number => {
    excess.fill(0);
    for (const place of subset) addScaled(excess, 1, traits[place]);
    return -dot(excess, excess);
  };
  return evolveSubsets({ seeds: [greedy], candidates, fitness, generations: GENERATIONS, random })[0].subset;
}

/** The RMSE of flip rates, each model's on a suite that was picked without it. Null with fewer than two models. */
export function suiteError(
  models: SuiteScores[],
  labels: number[],
  size: number,
  seed: number,
): { rmse: number; randomRmse: number } | null {
  if (models.length < 2) return null;
  const all = range(labels.length);
  const random = new Random(seed, 'random suites');
  const errors = (model: SuiteScores, suite: number[]): number[] => {
    const full = ratesOn(model, all);
    return ratesOn(model, suite)
      .map((rate, i) => rate - full[i])
      .slice(1);
  };
  const picked = models.flatMap((model, i) => errors(model, pickSuite(models.toSpliced(i, 1), labels, size, seed)));
  const drawn = range(RANDOM_SUITES).flatMap(() => {
    const suite = random.shuffled(all).slice(0, size);
    return models.flatMap((model) => errors(model, suite));
  });
  return { rmse: rootMeanSquare(picked), randomRmse: rootMeanSquare(drawn) };
}
