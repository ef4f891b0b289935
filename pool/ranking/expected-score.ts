import { addOuter, Cholesky, Z_95 } from '../../core/statistics/algebra.js';
import type { Estimate } from '../../core/statistics/index.js';
import { clamp, range } from '../../core/util/arrays.js';
import { OuterSum } from '../math/outer-sum.js';
import { sampleCount } from '../results/results.js';
import { chanceOf, type ItemFit } from './item-response.js';

const CURVE_POINTS = 65;

/**
 * The standard error of each ability against the mean ease of all samples. The eases are integrated out, so a model
 * that is linked to most samples only through a few others gets a wide interval.
 */
function standardErrors(fit: ItemFit): number[] {
  const { cells, ability, slope, easeVariance, abilityPrior, dispersion } = fit;
  const [size, samples] = [ability.length, sampleCount(cells)];
  const precision = new Float64Array(size * size);
  const products = new OuterSum(precision, size);
  const coupling = new Float64Array(size);
  /** How far the mean ease moves with each ability, and how far by itself. */
  const level = new Float64Array(size);
  let levelVariance = 0;
  for (let j = 0; j < samples; j++) {
    const models = cells.model.subarray(cells.start[j], cells.start[j + 1]);
    let total = 0;
    for (let a = 0; a < models.length; a++) {
      const chance = chanceOf(fit, j, ability[models[a]]);
      const weight = (chance * (1 - chance)) / dispersion + 1e-9;
      coupling[a] = slope[j] * weight;
      precision[models[a] * (size + 1)] += slope[j] * coupling[a];
      total += weight;
    }
    for (let a = 0; a < models.length; a++) level[models[a]] += coupling[a] / total / samples;
    levelVariance += easeVariance[j] / samples ** 2;
    products.add(-1 / total, models, coupling);
  }
  products.flush();
  const all = Uint32Array.from(range(size));
  for (const i of all) precision[i * (size + 1)] += 1 / abilityPrior.variance;
  for (const direction of abilityPrior.basis) addOuter(precision, size, -1 / abilityPrior.variance, all, direction);
  const factor = new Cholesky(precision, size);
  return range(size).map((model) =>
    Math.sqrt(factor.quadratic(level.map((share, i) => Number(i === model) - share)) + levelVariance),
  );
}

/** The expected mean over all samples, as a function of ability from `low` to `high`. */
function scoreCurve(fit: ItemFit, low: number, high: number): (ability: number) => number {
  const samples = sampleCount(fit.cells);
  const step = (high - low) / (CURVE_POINTS - 1);
  const points = range(CURVE_POINTS).map((point) => {
    let total = 0;
    for (let j = 0; j < samples; j++) total += chanceOf(fit, j, low + point * step);
    return total / samples;
  });
  return (ability) => {
    const place = clamp((ability - low) / step, 0, CURVE_POINTS - 1);
    const below = Math.min(Math.floor(place), CURVE_POINTS - 2);
    return points[below] + (place - below) * (points[below + 1] - points[below]);
  };
}

/** Each model's mean over all samples: its own results where it has them, and the fit's expectation for the rest. */
export function filledMeans(fit: ItemFit): Float64Array {
  const { cells, ability } = fit;
  const samples = sampleCount(cells);
  const totals = new Float64Array(ability.length);
  for (let j = 0; j < samples; j++) {
    for (let i = 0, at = cells.start[j]; i < ability.length; i++) {
      const isKnown = at < cells.start[j + 1] && cells.model[at] === i;
      totals[i] += isKnown ? cells.value[at++] : chanceOf(fit, j, ability[i]);
    }
  }
  return totals.map((total) => total / samples);
}

export function expectedScores(fit: ItemFit): Estimate[] {
  const radii = standardErrors(fit).map((error) => Z_95 * error);
  const ends = radii.flatMap((radius, i) => [fit.ability[i] - radius, fit.ability[i] + radius]);
  const curve = scoreCurve(fit, Math.min(...ends), Math.max(...ends));
  return Array.from(filledMeans(fit), (value, i) => {
    const [below, above] = [ends[2 * i], ends[2 * i + 1]].map((end) => curve(end) - curve(fit.ability[i]));
    return { value, low: Math.max(0, value + below), high: Math.min(1, value + above) };
  });
}
