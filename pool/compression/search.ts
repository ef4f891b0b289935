import { evolveSubsets, POPULATION, type ScoredSubset } from '../../core/search/subsets.js';
import { clamp, range, ranked, sum } from '../../core/util/arrays.js';
import { Random } from '../../core/util/random.js';
import { Covariance } from './covariance.js';
import { foldsOf } from './folds.js';
import { fullScore } from './matrix.js';
import { type Predictor, predict, predictorOf } from './predictor.js';
import { withoutRedundant } from './redundancy.js';

export const STAGES = ['greedy', 'genetic', 'refined'] as const;
export type Stage = (typeof STAGES)[number];

type Rows = (number | null)[][];

interface Subset {
  samples: number[];
  predictor: Predictor;
}

interface SearchOutcome {
  subsets: Record<Stage | 'random', Subset>;
  /** The stage whose subset is the answer. */
  kept: Stage;
  /** The samples that the redundancy filter left. */
  candidates: number;
  means: Float64Array;
}

const GENERATIONS = 60;
/** Scoring a subset is cubic in its size, so large ones get fewer generations. */
const SEARCH_WORK = 1e9;
const ATTRIBUTION_ELITES = 8;
const VALIDATION = { folds: 4, leastModels: 20, standardErrors: 2 };

/** A sample's attribution: its weight in the predictor times its spread, averaged over the elites that hold it. */
function attributions(covariance: Covariance, elites: number[][]): Map<number, number> {
  const found = new Map<number, number[]>();
  for (const subset of elites) {
    const { weights } = covariance.explained(subset);
    for (const [a, j] of subset.entries()) {
      found.set(j, [...(found.get(j) ?? []), Math.abs(weights[a]) * Math.sqrt(covariance.variances[j])]);
    }
  }
  return new Map([...found].map(([j, values]) => [j, sum(values) / values.length]));
}

function searchStages(rows: Rows, texts: (string | null)[], size: number, random: Random): Omit<SearchOutcome, 'kept'> {
  const covariance = new Covariance(rows);
  const candidates = withoutRedundant(covariance, texts, 2 * size);
  const generations = clamp(Math.round(SEARCH_WORK / POPULATION / size ** 3), 1, GENERATIONS);
  const evolve = (seeds: number[][], shortlist: number[], share: number): ScoredSubset[] =>
    evolveSubsets({
      seeds,
      candidates: shortlist,
      fitness: (subset) => covariance.explained(subset).variance,
      generations: Math.ceil(generations * share),
      random,
    });

  const greedy = covariance.greedy(candidates, size);
  const genetic = evolve([greedy], candidates, 1);
  const elites = genetic.slice(0, ATTRIBUTION_ELITES).map(({ subset }) => subset);
  const credit = attributions(covariance, elites);
  const byCredit = ranked(candidates, (j) => credit.get(j) ?? 0);
  const shortlistSize = Math.max(2 * size, Math.ceil(candidates.length / 2));
  const shortlists = [byCredit, byCredit.toReversed(), random.shuffled(candidates)].map((all) =>
    all.slice(0, shortlistSize),
  );
  const leaders = shortlists.map((shortlist) => ({
    shortlist,
    best: evolve([covariance.greedy(shortlist, size)], shortlist, 1 / 6)[0],
  }));
  const [{ shortlist }] = ranked(leaders, ({ best }) => best.fitness);
  const [refined] = evolve([genetic[0].subset, ...leaders.map(({ best }) => best.subset)], shortlist, 1 / 2);

  const withPredictor = (members: number[]): Subset => {
    const samples = members.toSorted((a, b) => a - b);
    return { samples, predictor: predictorOf(covariance, samples) };
  };
  return {
    subsets: {
      random: withPredictor(random.shuffled(range(texts.length)).slice(0, size)),
      greedy: withPredictor(greedy),
      genetic: withPredictor(genetic[0].subset),
      refined: withPredictor(refined.subset),
    },
    candidates: candidates.length,
    means: covariance.means,
  };
}

export function predictRow({ samples, predictor }: Subset, row: (number | null)[]): number {
  return predict(
    predictor,
    samples.map((j) => row[j]),
  );
}

/** The search always improves on the models that it sees. It is kept only if it clearly does on others too. */
function stageToKeep(rows: Rows, texts: (string | null)[], size: number, random: Random): Stage {
  if (rows.length < VALIDATION.leastModels) return 'greedy';
  const folds = foldsOf(rows, VALIDATION.folds, random);
  const [unseen, seen] = [rows.filter((_, i) => folds[i] === 0), rows.filter((_, i) => folds[i] !== 0)];
  const { subsets, means } = searchStages(seen, texts, size, random);
  const losses = (stage: Stage): number[] =>
    unseen.map((row) => (predictRow(subsets[stage], row) - fullScore(row, means)) ** 2);
  const greedy = losses('greedy');
  const sureGain = (stage: Stage): number => {
    const gains = losses(stage).map((loss, i) => greedy[i] - loss);
    const mean = sum(gains) / gains.length;
    const variance = sum(gains.map((gain) => (gain - mean) ** 2)) / (gains.length - 1);
    return mean - VALIDATION.standardErrors * Math.sqrt(variance / gains.length);
  };
  return ranked(STAGES, sureGain)[0];
}

/** The whole search, with every choice in it, on these models' rows alone. */
export function searchSubset(rows: Rows, texts: (string | null)[], size: number, seed: number): SearchOutcome {
  return {
    ...searchStages(rows, texts, size, new Random(seed, 'subset')),
    kept: stageToKeep(rows, texts, size, new Random(seed, 'validation')),
  };
}
