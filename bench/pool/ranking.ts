import { kendallTau } from '../../core/statistics/index.js';
import { range, ranked, sum } from '../../core/util/arrays.js';
import { percent } from '../../core/util/format.js';
import { Random } from '../../core/util/random.js';
import { filledMeans } from '../../pool/ranking/expected-score.js';
import { rankModels } from '../../pool/ranking/index.js';
import { fitItems, type ItemFit } from '../../pool/ranking/item-response.js';
import { METHODS, type Method } from '../../pool/ranking/methods.js';
import { mostInformative } from '../../pool/ranking/next.js';
import { goal } from '../harness.js';
import { realMatrices, SEEDS, withSpread } from './data.js';
import { meanOf, type Rows, resultsOf, thinned } from './simulated.js';

const KEPT = 0.05;
const NEW_MODELS = 0.15;

/** Each value's place among them, from 0 for the lowest to 1. */
function percentiles(values: number[]): number[] {
  const places = values.map(() => 0);
  for (const [place, i] of ranked(range(values.length), (i) => -values[i]).entries())
    places[i] = place / (values.length - 1);
  return places;
}

/** The chance that a cell is kept. Each model keeps 5% of the samples on average. */
export function designsOf(rows: number[][]): Record<string, (model: number, sample: number) => number> {
  const strength = percentiles(rows.map(meanOf));
  const hardness = percentiles(rows[0].map((_, j) => -meanOf(rows.map((row) => row[j]))));
  const byWeight = (weight: (strong: number, hard: number) => number): ((model: number, sample: number) => number) => {
    const usual = strength.map((strong) => meanOf(hardness.map((hard) => weight(strong, hard))));
    return (model, sample) => (KEPT * weight(strength[model], hardness[sample])) / usual[model];
  };
  return {
    'at random': () => KEPT,
    // The stronger half of the models draws nine in ten of its samples from the harder half, and the reverse.
    'hard for strong, by halves': byWeight((strong, hard) => (strong > 0.5 === hard > 0.5 ? 9 : 1)),
    'hard for strong, in a band': byWeight((strong, hard) => Math.exp(-((strong - hard) ** 2) / (2 * 0.2 ** 2))),
  };
}

export async function measureRanking(): Promise<void> {
  for (const { name, rows } of await realMatrices()) {
    for (const [design, chance] of Object.entries(designsOf(rows))) {
      const thin = SEEDS.map((seed) => resultsOf(thinned(rows, chance, new Random(seed, name, design))));
      const tausOf = (method?: Method): number[] =>
        thin.map((results) => {
          const { ranking } = rankModels(results, method);
          const truth = ranking.map(({ model }) => meanOf(rows[Number(model.slice(1))]));
          return (
            kendallTau(
              truth,
              ranking.map(({ score }) => score),
            ) ?? 0
          );
        });
      const [usual, ...others] = [tausOf(), ...METHODS.slice(1).map(tausOf)];
      goal(`${name}, 5% ${design}: tau of at least 0.76`, withSpread(usual), meanOf(usual) >= 0.76);
      console.log(`        ${others.map((taus, i) => `${METHODS[i + 1]} ${withSpread(taus)}`).join(', ')}`);
    }
  }
}

/** The mean distance from the true rank, among the known models, of new models that take their samples in `batches`. */
function rankError(rows: number[][], random: Random, batches: number | 'random', share = NEW_MODELS): number {
  const models = random.shuffled(range(rows.length));
  const fresh = models.slice(0, Math.round(share * rows.length));
  const known = models.slice(fresh.length).map((i) => rows[i]);
  const budget = Math.round(KEPT * rows[0].length);
  const taken: Rows = fresh.map((i) => rows[i].map(() => null));
  const fit = (all: Rows): ItemFit => fitItems(resultsOf(all).cells, all.length);
  const take = (k: number, samples: number[]): void => {
    for (const j of samples) taken[k][j] = rows[fresh[k]][j];
  };
  if (batches === 'random')
    for (const k of fresh.keys()) take(k, random.shuffled(range(rows[0].length)).slice(0, budget));
  else {
    for (const batch of range(batches)) {
      const sofar = fit(batch === 0 ? known : [...known, ...taken]);
      const size = Math.round(((batch + 1) * budget) / batches) - Math.round((batch * budget) / batches);
      for (const k of fresh.keys())
        take(
          k,
          mostInformative(sofar, batch === 0 ? -1 : known.length + k, size).map(({ sample }) => sample),
        );
    }
  }
  const scores = filledMeans(fit([...known, ...taken]));
  const knownScores = known.map(meanOf);
  const rankOf = (score: number): number => sum(knownScores.map((other) => (1 + Math.sign(other - score)) / 2));
  return meanOf(fresh.map((i, k) => Math.abs(rankOf(scores[known.length + k]) - rankOf(meanOf(rows[i])))));
}

export async function measureNext(): Promise<void> {
  for (const { name, rows } of await realMatrices()) {
    const errors = (batches: number | 'random'): number[] =>
      SEEDS.map((seed) => rankError(rows, new Random(seed, name), batches));
    const drawn = errors('random');
    for (const batches of [1, 3]) {
      const chosen = errors(batches);
      const gain = 1 - meanOf(chosen) / meanOf(drawn);
      const measured = `${withSpread(chosen, 1)} places against ${withSpread(drawn, 1)}, ${percent(gain)} lower`;
      goal(
        `${name}, chosen in ${batches === 1 ? 'one go' : `${batches} batches`}: a fifth less rank error than a random 5%`,
        measured,
        gain >= 0.2,
      );
    }
  }
}
