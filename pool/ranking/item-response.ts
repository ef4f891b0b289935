import { addScaled, dot, sigmoid } from '../../core/statistics/algebra.js';
import { clamp, range, sum } from '../../core/util/arrays.js';
import { fixedPoint } from '../math/solvers.js';
import { type Cells, sampleCount } from '../results/results.js';
import { basisOf, overTakers, strataOf, stratumMeans, trendsOf } from './design.js';

/** A model's expected result on a sample is `sigmoid(slope * ability + ease)`. */
export interface ItemFit {
  cells: Cells;
  ability: Float64Array;
  /** Given the samples' parameters. */
  abilityVariance: Float64Array;
  abilityPrior: Prior;
  slope: Float64Array;
  ease: Float64Array;
  easeVariance: Float64Array;
  /** The results' variance over that of right-or-wrong ones: below 1 for graded results. */
  dispersion: number;
}

interface Prior {
  mean: Float64Array;
  variance: number;
  /** The directions along which `mean` follows the estimates, and so says nothing of them. */
  basis: Float64Array[];
}

/** The prior's standard deviation of the slopes around 1. */
const SLOPE_SD = 0.6;
/** Learned freely, the slopes' variance comes out too low on sparse results. This share of it stays as above. */
const SLOPE_ANCHOR = 0.1;
/** With fewer results to a sample, the slopes are held closer to 1. */
const TAKERS_FOR_SLOPES = 10;
const MIN_DISPERSION = 1e-3;
/** Updates times results, which bounds the time of a fit that settles slowly. */
const MAX_WORK = 6e7;
const TOLERANCE = 1e-3;
/** Few models or samples leave the variances near these guesses. */
const GUESS = { abilityVariance: 1.5, easeVariance: 4, weight: 4 };

/** A normal prior, learned from the estimates themselves, whose mean follows the strata and the covariates. */
function learnedPrior(
  values: Float64Array,
  variances: Float64Array,
  basis: Float64Array[],
  strata: Uint32Array,
  guess: number,
): Prior {
  const mean = stratumMeans(values, strata);
  for (const direction of basis) addScaled(mean, dot(direction, values), direction);
  const squares = sum(values.map((value, j) => (value - mean[j]) ** 2 + variances[j]));
  return { mean, basis, variance: (squares + GUESS.weight * guess) / (values.length + GUESS.weight) };
}

interface SampleUpdate {
  /** The gradient and the curvature for each ability, after the step. */
  pull: Float64Array;
  information: Float64Array;
  dispersion: number;
  slopeSquares: number;
}

/** One Newton step for each sample's ease and slope. The slope turns about `pivots`, its takers' mean ability. */
function updateSamples(fit: ItemFit, prior: Prior, pivots: Float64Array, slopeVariance: number): SampleUpdate {
  const { ability, abilityVariance, ease, easeVariance, slope, dispersion } = fit;
  const { start, model, value } = fit.cells;
  const [pull, information, weights, residuals] = range(4).map(() => new Float64Array(ability.length));
  const trust = 1 / dispersion;
  let squares = 0;
  let binarySquares = 0;
  let slopeSquares = 0;
  for (let j = 0; j < ease.length; j++) {
    const from = start[j];
    const pivot = pivots[j];
    let easePull = (prior.mean[j] - ease[j] - (slope[j] - 1) * pivot) / prior.variance;
    let easeInformation = 1 / prior.variance;
    let slopePull = (1 - slope[j]) / slopeVariance;
    let slopeInformation = 1 / slopeVariance;
    let crossed = 0;
    for (let at = from; at < start[j + 1]; at++) {
      const lead = ability[model[at]] - pivot;
      const doubt = abilityVariance[model[at]];
      const chance = sigmoid(slope[j] * ability[model[at]] + ease[j]);
      const miss = value[at] - chance;
      const spread = chance * (1 - chance);
      const weight = spread * trust;
      const residual = miss * trust;
      // A fitted chance lies closer to its result than the true one does, by as much as it is in doubt.
      squares += miss * miss + spread * spread * (easeVariance[j] + slope[j] * slope[j] * doubt);
      binarySquares += spread;
      weights[at - from] = weight;
      residuals[at - from] = residual;
      easePull += residual;
      easeInformation += weight;
      slopePull += residual * lead - weight * slope[j] * doubt;
      slopeInformation += weight * (lead * lead + doubt);
      crossed += weight * lead;
    }
    const slopeDoubt = 1 / (slopeInformation - crossed ** 2 / easeInformation);
    const centre = crossed / easeInformation;
    // With no slope below 0, a right answer never counts against a model.
    const slopeStep = clamp((slopePull - centre * easePull) * slopeDoubt, -Math.min(0.5, slope[j]), 0.5);
    const easeStep = clamp(easePull / easeInformation - centre * slopeStep, -1, 1);
    ease[j] += easeStep - slopeStep * pivot;
    slope[j] += slopeStep;
    easeVariance[j] = 1 / easeInformation;
    slopeSquares += (slope[j] - 1) ** 2 + slopeDoubt;
    // The residuals follow the step to first order, which spares a second exponential for each result.
    for (let at = from; at < start[j + 1]; at++) {
      const lead = ability[model[at]] - pivot;
      const weight = weights[at - from];
      const residual = residuals[at - from] - weight * (easeStep + slopeStep * lead);
      pull[model[at]] += slope[j] * residual - weight * slopeDoubt * (lead - centre);
      information[model[at]] += weight * (slope[j] * slope[j] + slopeDoubt);
    }
  }
  return { pull, information, dispersion: squares / binarySquares, slopeSquares };
}

/** The results fix neither the zero of the abilities nor their unit: the mean ability is 0, and the mean slope 1. */
function fixScale({ ability, ease, slope }: ItemFit): void {
  const [centre, unit] = [sum(ability) / ability.length, Math.max(0.5, sum(slope) / slope.length)];
  for (let i = 0; i < ability.length; i++) ability[i] = (ability[i] - centre) * unit;
  for (let j = 0; j < ease.length; j++) {
    ease[j] += slope[j] * centre;
    slope[j] /= unit;
  }
}

/**
 * Fits abilities and sample parameters by expectation-maximisation with normal approximations. With `slopeSd` 0 it
 * is a Rasch fit.
 *
 * A prior with one mean for all samples would assume that they were dealt out at random, and punish strong models for
 * having been given the hard ones. So the priors' means follow the trends in who took what, as far as the results bear
 * that out.
 */
export function fitItems(cells: Cells, models: number, slopeSd = SLOPE_SD): ItemFit {
  const samples = sampleCount(cells);
  const taken = new Float64Array(models);
  for (const model of cells.model) taken[model]++;
  const [strata, oneStratum] = [strataOf(cells), new Uint32Array(models)];
  const trends = trendsOf(cells, taken);
  const [abilityBasis, easeBasis] = [
    basisOf(trends, oneStratum),
    basisOf(
      trends.map((trend) => overTakers(cells, trend)),
      strata,
    ),
  ];
  const isGraded = cells.value.some((share) => share > 0 && share < 1);
  const widest = Math.max(1e-9, slopeSd * Math.min(1, cells.value.length / samples / TAKERS_FOR_SLOPES)) ** 2;
  let slopeVariance = widest;
  const maxUpdates = clamp(MAX_WORK / cells.value.length, 15, 600);
  const split = (state: Float64Array): Pick<ItemFit, 'ability' | 'ease' | 'slope'> => ({
    ability: state.subarray(0, models),
    ease: state.subarray(models, models + samples),
    slope: state.subarray(models + samples),
  });
  const first = new Float64Array(models + 2 * samples).fill(1, models + samples);
  const fit: ItemFit = {
    cells,
    ...split(first),
    abilityVariance: taken.map((count) => 1 / (1 + count / 6)),
    abilityPrior: { mean: new Float64Array(models), variance: GUESS.abilityVariance, basis: [] },
    easeVariance: Float64Array.from(range(samples), (j) => 1 / (0.25 + (cells.start[j + 1] - cells.start[j]) / 6)),
    dispersion: 1,
  };

  const update = (state: Float64Array): Float64Array => {
    const next = state.slice();
    const { ability, abilityVariance, ease, easeVariance, slope } = Object.assign(fit, split(next));
    const pivots = overTakers(cells, ability);
    const easeAtPivot = ease.map((own, j) => own + (slope[j] - 1) * pivots[j]);
    const easePrior = learnedPrior(easeAtPivot, easeVariance, easeBasis, strata, GUESS.easeVariance);
    const { pull, information, dispersion, slopeSquares } = updateSamples(fit, easePrior, pivots, slopeVariance);
    slopeVariance = SLOPE_ANCHOR * widest + (1 - SLOPE_ANCHOR) * Math.min(widest, slopeSquares / samples);
    fit.abilityPrior = learnedPrior(ability, abilityVariance, abilityBasis, oneStratum, GUESS.abilityVariance);
    const { mean, variance } = fit.abilityPrior;
    for (let i = 0; i < models; i++) {
      abilityVariance[i] = 1 / (information[i] + 1 / variance);
      ability[i] += clamp((pull[i] + (mean[i] - ability[i]) / variance) * abilityVariance[i], -1, 1);
    }
    fixScale(fit);
    if (isGraded) fit.dispersion = clamp(dispersion, MIN_DISPERSION, 1);
    return next;
  };
  const settled = fixedPoint(update, first, TOLERANCE, maxUpdates);
  return { ...fit, ...split(settled) };
}

export function chanceOf({ slope, ease }: ItemFit, sample: number, ability: number): number {
  return sigmoid(slope[sample] * ability + ease[sample]);
}
