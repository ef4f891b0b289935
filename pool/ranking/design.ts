// What can be told from who took which sample, without looking at any result.
import { addScaled, dot } from '../../core/statistics/algebra.js';
import { clamp, groupBy, range, sum } from '../../core/util/arrays.js';
import { Random } from '../../core/util/random.js';
import { type Cells, sampleCount } from '../results/results.js';

/** So many samples that the very same models took are a benchmark of their own. */
const MIN_STRATUM = 10;
const MAX_TRENDS = 6;
const MODELS_PER_TREND = 10;
/** A trend is kept if this much of it survives the way from models to samples and back. Chance gives less. */
const MIN_TREND = 0.25;
const TREND_WORK = 2e7;

/** For each sample, a number that it shares with those of its benchmark. All others have 0. */
export function strataOf(cells: Cells): Uint32Array {
  const takersOf = (j: number): number =>
    cells.model
      .subarray(cells.start[j], cells.start[j + 1])
      .reduce((hash, model) => Math.imul(hash ^ (model + 1), 0x01000193) ^ (hash >>> 15), 0);
  const strata = new Uint32Array(sampleCount(cells));
  const alike = [...groupBy(range(strata.length), takersOf).values()];
  for (const [i, samples] of alike.filter(({ length }) => length >= MIN_STRATUM).entries()) {
    for (const j of samples) strata[j] = i + 1;
  }
  return strata;
}

/** For each sample, the mean of a value of the models that took it. */
export function overTakers({ start, model }: Cells, values: Float64Array): Float64Array {
  const means = new Float64Array(start.length - 1);
  for (let j = 0; j < means.length; j++) {
    let total = 0;
    for (let at = start[j]; at < start[j + 1]; at++) total += values[model[at]];
    means[j] = total / Math.max(1, start[j + 1] - start[j]);
  }
  return means;
}

/** For each model, the mean of a value of its samples. `taken` counts those. */
function overSamples({ start, model }: Cells, values: Float64Array, taken: Float64Array): Float64Array {
  const totals = new Float64Array(taken.length);
  for (let j = 0; j < values.length; j++) {
    for (let at = start[j]; at < start[j + 1]; at++) totals[model[at]] += values[j];
  }
  return totals.map((total, i) => total / taken[i]);
}

/**
 * The ways in which models were sorted onto samples, such as from weak on easy to strong on hard: the leading axes of a
 * correspondence analysis, by power iteration. Each is a value for each model, with variance 1.
 */
export function trendsOf(cells: Cells, taken: Float64Array): Float64Array[] {
  const random = new Random('trends');
  const shares = taken.map((count) => count / cells.model.length);
  const product = (a: Float64Array, b: Float64Array): number => sum(a.map((value, i) => value * b[i] * shares[i]));
  const found: Float64Array[] = [taken.map(() => 1)];
  while (found.length <= Math.min(MAX_TRENDS, taken.length / MODELS_PER_TREND)) {
    let trend: Float64Array = taken.map(() => random.normal());
    let survives = 0;
    for (let step = 0; step < clamp(TREND_WORK / cells.model.length, 5, 40); step++) {
      trend = overSamples(cells, overTakers(cells, trend), taken);
      for (const earlier of found) addScaled(trend, -product(trend, earlier), earlier);
      survives = Math.sqrt(product(trend, trend));
      if (survives < 1e-6) break;
      trend = trend.map((value) => value / survives);
    }
    if (survives < MIN_TREND) break;
    found.push(trend);
  }
  return found.slice(1);
}

/** The mean of each entry's stratum. */
export function stratumMeans(values: Float64Array, strata: Uint32Array): Float64Array {
  const [totals, counts] = [new Float64Array(values.length + 1), new Float64Array(values.length + 1)];
  for (let j = 0; j < values.length; j++) {
    totals[strata[j]] += values[j];
    counts[strata[j]]++;
  }
  return values.map((_, j) => totals[strata[j]] / counts[strata[j]]);
}

/** Covariates made orthogonal to the strata and to each other. Each is a little short of length 1, more so if it varies little. */
export function basisOf(covariates: Float64Array[], strata: Uint32Array): Float64Array[] {
  const basis: Float64Array[] = [];
  for (const covariate of covariates) {
    const level = stratumMeans(covariate, strata);
    const rest = covariate.map((value, j) => value - level[j]);
    for (const earlier of basis) addScaled(rest, -dot(rest, earlier) / (dot(earlier, earlier) || 1), earlier);
    const length = Math.sqrt(dot(rest, rest) + 0.5);
    basis.push(rest.map((value) => value / length));
  }
  return basis;
}
