import { Cholesky, dot } from '../../core/statistics/algebra.js';
import { sum } from '../../core/util/arrays.js';
import type { Covariance } from './covariance.js';
import { filled } from './matrix.js';

/** The full score is `intercept` plus the weighted sum of the subset's results. The lists line up with the subset. */
export interface Predictor {
  intercept: number;
  weights: number[];
  /** The known models' mean results, from which a gap is filled. */
  means: number[];
}

/** The penalty weighs as much as this many models. */
const PRIOR_MODELS = 25;

/** Ridge regression whose weights shrink towards those of the plain mean. */
export function predictorOf(covariance: Covariance, subset: number[]): Predictor {
  const { rows, total, meanScore, meanVariance } = covariance;
  const size = subset.length;
  const share = 1 / covariance.means.length;
  const means = subset.map((j) => covariance.means[j]);
  const ownRows = rows.map((row) =>
    filled(
      subset.map((j) => row[j]),
      means,
    ),
  );
  const centres = subset.map((_, a) => sum(ownRows.map((row) => row[a])) / rows.length);
  const columns = centres.map((centre, a) =>
    Float64Array.from(ownRows, (row) => (row[a] - centre) / Math.sqrt(rows.length)),
  );
  const noise = (PRIOR_MODELS / rows.length) * meanVariance;
  const matrix = new Float64Array(size * size);
  const withTotal = new Float64Array(size);
  for (const a of subset.keys()) {
    for (let b = 0; b <= a; b++) matrix[a * size + b] = dot(columns[a], columns[b]);
    matrix[a * size + a] += noise;
    withTotal[a] = dot(columns[a], total) + noise * share;
  }
  const weights = [...new Cholesky(matrix, size).solve(withTotal)];
  return { intercept: meanScore - dot(weights, centres), weights, means };
}

/** `values` are a model's results on the subset. */
export function predict({ intercept, weights, means }: Predictor, values: (number | null)[]): number {
  return intercept + dot(weights, filled(values, means));
}
