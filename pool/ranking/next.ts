import { addScaled, dot, rootMeanSquare } from '../../core/statistics/algebra.js';
import { groupBy, range, ranked, sum } from '../../core/util/arrays.js';
import { UserError } from '../../core/util/errors.js';
import { countsOf, type PoolSample, type Results, sharesOf } from '../results/results.js';
import { filledMeans } from './expected-score.js';
import { groupsOf } from './groups.js';
import { checkModelCount, resultsOfGroup } from './index.js';
import { chanceOf, fitItems, type ItemFit } from './item-response.js';

export interface NextSample extends PoolSample {
  /** The model's expected result, from 0 to 1. */
  expected: number;
  /** Fisher's information about the model's ability. */
  information: number;
}

export interface NextSamples {
  model: string;
  /** How many results the model has so far. */
  results: number;
  /** The most informative first. */
  samples: NextSample[];
}

/** Gauss-Hermite, in standard deviations. */
const POINTS = [
  { at: -Math.sqrt(3), weight: 1 / 6 },
  { at: 0, weight: 2 / 3 },
  { at: Math.sqrt(3), weight: 1 / 6 },
];

/** The covariance between samples is measured on few models, so it counts only in part. */
const COVARIANCE_WEIGHT = 0.8;
/** Only so many of the most informative samples are weighed against each other, unless more are asked for. */
const CANDIDATES = 1000;

/**
 * A function that gives, for a sample, how far it would mislead about each known model. Models near `ability` count
 * most. Their scores, which the rank follows, stand in for their abilities, which lean to the samples with steep slopes.
 */
function errorsNear(fit: ItemFit, ability: number, variance: number): (sample: number) => Float64Array {
  const { start, model, value } = fit.cells;
  const scores = filledMeans(fit);
  const rising = fit.ability.toSorted();
  const abilities = new Float64Array(scores.length);
  for (const [place, i] of ranked(range(scores.length), (i) => -scores[i]).entries()) abilities[i] = rising[place];
  const reach = variance + (rootMeanSquare(abilities) / 2) ** 2;
  const nearness = abilities.map((own) => Math.exp(-((own - ability) ** 2) / (2 * reach)));
  const total = sum(nearness) || 1;
  return (j) => {
    const errors = new Float64Array(scores.length);
    for (let at = start[j]; at < start[j + 1]; at++) {
      const i = model[at];
      errors[i] = Math.sqrt(nearness[i] / total) * fit.slope[j] * (value[at] - chanceOf(fit, j, abilities[i]));
    }
    return errors;
  };
}

/**
 * The samples that a model has not taken, each the one that most reduces the variance of its ability after those before
 * it. Information alone would pick many that test one and the same skill. `model` is -1 for one without results.
 */
export function mostInformative(
  fit: ItemFit,
  model: number,
  count: number,
): { sample: number; expected: number; information: number }[] {
  const { cells, slope } = fit;
  const [ability, variance] =
    model < 0 ? [0, rootMeanSquare(fit.ability) ** 2] : [fit.ability[model], fit.abilityVariance[model]];
  const information = slope.map((own, j) => {
    const chances = POINTS.map(({ at }) => chanceOf(fit, j, ability + at * Math.sqrt(variance)));
    return own ** 2 * sum(chances.map((chance, k) => POINTS[k].weight * chance * (1 - chance)));
  });
  const errorsOf = errorsNear(fit, ability, variance);
  const sofar = { information: 1e-9, covariance: 0, errors: new Float64Array(fit.ability.length) };
  const take = (j: number, errors: Float64Array): void => {
    sofar.information += information[j];
    sofar.covariance += 2 * dot(errors, sofar.errors);
    addScaled(sofar.errors, 1, errors);
  };
  const isTaken = (j: number): boolean => cells.model.subarray(cells.start[j], cells.start[j + 1]).includes(model);
  const sides = groupBy(range(slope.length), isTaken);
  for (const j of sides.get(true) ?? []) take(j, errorsOf(j));
  const best = ranked(sides.get(false) ?? [], (j) => information[j]).slice(0, Math.max(CANDIDATES, count));
  const open = new Map(best.map((j) => [j, errorsOf(j)]));
  return range(Math.min(count, open.size)).map(() => {
    const [[sample, errors]] = ranked([...open], ([j, own]) => {
      const total = sofar.information + information[j];
      const covariance = COVARIANCE_WEIGHT * (sofar.covariance + 2 * dot(own, sofar.errors));
      return total ** 2 / Math.max(total / 2, total + covariance);
    });
    open.delete(sample);
    take(sample, errors);
    return { sample, expected: chanceOf(fit, sample, ability), information: information[sample] };
  });
}

/** A model that is new, or not comparable so far, is sent to the samples of the largest group. */
export function nextSamples(all: Results, model: string, count: number): NextSamples {
  if (!(Number.isInteger(count) && count > 0)) throw new UserError(`Ask for 1 sample or more, not ${count}.`);
  if (all.cells.value.length === 0) {
    throw new UserError('Choosing samples needs per-sample results, and there are only votes. Add results first.');
  }
  checkModelCount(all);
  const scored = { ...all, votes: [] };
  const [largest] = groupsOf(scored);
  if (largest.length < 2)
    throw new UserError('No two models share a sample, so no sample is known to tell more. Add results first.');
  const results = resultsOfGroup(scored, largest);
  const place = results.models.indexOf(model);
  const fit = fitItems(sharesOf(results), results.models.length);
  return {
    model,
    results: countsOf(results)[place] ?? 0,
    samples: mostInformative(fit, place, count).map(({ sample, ...figures }) => ({
      ...results.samples[sample],
      ...figures,
    })),
  };
}
