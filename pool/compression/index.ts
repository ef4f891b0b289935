import { rootMeanSquare, Z_95 } from '../../core/statistics/algebra.js';
import { kendallTau } from '../../core/statistics/kendall.js';
import { range } from '../../core/util/arrays.js';
import { Random } from '../../core/util/random.js';
import { foldsOf } from './folds.js';
import { fullScore, type ScoreMatrix } from './matrix.js';
import type { Predictor } from './predictor.js';
import { predictRow, STAGES, type Stage, searchSubset } from './search.js';

export const SUBSET_FORMAT_VERSION = 1;
const FOLDS = 5;
const COMPARED = ['kept', 'random', ...STAGES] as const;

type Compared = (typeof COMPARED)[number];

export interface Accuracy {
  /** In the unit of the results: 0.01 is one point of accuracy. */
  rmse: number;
  tau: number | null;
  /** The share of the models whose rank moves by at most 5% of their number. */
  rankKept: number;
}

export interface Compression {
  /** The names of the subset's samples. */
  items: string[];
  /** The source of each. */
  sources: string[];
  formatVersion: typeof SUBSET_FORMAT_VERSION;
  /** `radius` is that of the 95% interval around a prediction, which ends at the `bounds` of the known results. */
  predictor: Predictor & { radius: number; bounds: [number, number] };
  /** The stage of the search that gave the subset. */
  stage: Stage;
  /** Each model is predicted by a search that saw neither it nor its relatives. `stages` has the alternatives. */
  heldOut: Accuracy & { folds: number; stages: Record<Stage | 'random', Accuracy> };
  models: number;
  samples: number;
  /** The samples that the redundancy filter left. */
  candidates: number;
  seed: number;
  warnings: string[];
}

export interface CompressionRequest {
  size: number;
  seed: number;
}

/** The search on all models, or one without the models of a fold and what it predicts for those. */
export type CompressionPart =
  | {
      kind: 'subset';
      found: Omit<Compression, 'heldOut' | 'predictor'>;
      predictor: Predictor;
      bounds: [number, number];
    }
  | { kind: 'fold'; heldOut: ({ actual: number } & Record<Compared, number>)[] };

/** The parts do not depend on each other. */
export function partCount({ models }: ScoreMatrix): number {
  return 1 + Math.min(FOLDS, models.length);
}

function boundsOf({ rows }: ScoreMatrix): [number, number] {
  let [low, high] = [Infinity, -Infinity];
  for (const value of rows.flat()) {
    low = Math.min(low, value ?? low);
    high = Math.max(high, value ?? high);
  }
  return [low, high];
}

export function compressPart(matrix: ScoreMatrix, { size, seed }: CompressionRequest, part: number): CompressionPart {
  const { rows, samples, warnings } = matrix;
  const texts = samples.map(({ text }) => text);
  if (part === 0) {
    const { subsets, kept, candidates } = searchSubset(rows, texts, size, seed);
    const chosen = subsets[kept].samples.map((j) => samples[j]);
    return {
      kind: 'subset',
      predictor: subsets[kept].predictor,
      bounds: boundsOf(matrix),
      found: {
        items: chosen.map(({ name }) => name),
        sources: chosen.map(({ source }) => source),
        formatVersion: SUBSET_FORMAT_VERSION,
        stage: kept,
        models: rows.length,
        samples: samples.length,
        candidates,
        seed,
        warnings,
      },
    };
  }
  const folds = foldsOf(rows, partCount(matrix) - 1, new Random(seed, 'folds'));
  const [unseen, seen] = [true, false].map((side) => rows.filter((_, i) => (folds[i] === part - 1) === side));
  const { subsets, kept, means } = searchSubset(seen, texts, size, seed + part);
  const heldOut = unseen.map((row) => ({
    actual: fullScore(row, means),
    kept: predictRow(subsets[kept], row),
    random: predictRow(subsets.random, row),
    greedy: predictRow(subsets.greedy, row),
    genetic: predictRow(subsets.genetic, row),
    refined: predictRow(subsets.refined, row),
  }));
  return { kind: 'fold', heldOut };
}

export function accuracyOf(actual: number[], predicted: number[]): Accuracy {
  const rankIn = (scores: number[], i: number): number => scores.filter((score) => score > scores[i]).length;
  const models = actual.length;
  return {
    rmse: rootMeanSquare(actual.map((score, i) => score - predicted[i])),
    tau: kendallTau(actual, predicted),
    rankKept:
      range(models).filter((i) => Math.abs(rankIn(actual, i) - rankIn(predicted, i)) <= 0.05 * models).length / models,
  };
}

/** The conformal quantile of the errors. Too few for that are taken as normal, with Student's widening. */
function radiusOf(errors: number[]): number {
  const count = errors.length;
  if (count >= 39) return errors.map(Math.abs).sort((a, b) => a - b)[Math.ceil(0.95 * (count + 1)) - 1];
  return (Z_95 + 2.4 / count + 3.5 / count ** 2) * rootMeanSquare(errors);
}

export function joinParts([first, ...rest]: CompressionPart[]): Compression {
  if (first.kind !== 'subset') throw new RangeError('The first part of a compression is its subset.');
  const heldOut = rest.flatMap((part) => (part.kind === 'fold' ? part.heldOut : []));
  const actual = heldOut.map((model) => model.actual);
  const [kept, random, greedy, genetic, refined] = COMPARED.map((name) =>
    accuracyOf(
      actual,
      heldOut.map((model) => model[name]),
    ),
  );
  const radius = radiusOf(heldOut.map((model) => model.kept - model.actual));
  return {
    ...first.found,
    heldOut: { ...kept, folds: rest.length, stages: { random, greedy, genetic, refined } },
    predictor: { ...first.predictor, radius, bounds: first.bounds },
  };
}

export function compress(matrix: ScoreMatrix, request: CompressionRequest): Compression {
  return joinParts(range(partCount(matrix)).map((part) => compressPart(matrix, request, part)));
}
