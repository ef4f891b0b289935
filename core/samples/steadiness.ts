import { sum } from '../util/arrays.js';
import { countsOf } from './label-fit.js';
import { NO_ANSWER } from './scores.js';

/** Per sample, whether a small change leaves its prediction as it is. */
export function steadyOnes(clean: number[], nudged: number[]): boolean[] {
  return clean.map((prediction, i) => prediction !== NO_ANSWER && prediction === nudged[i]);
}

/**
 * How many predictions survive a small change, less how many would by chance, so that one answer to everything scores
 * 0. It reads no confidence: inputs that are far too large make a model sure of nonsense.
 */
export function steadiness(clean: number[], nudged: number[]): number {
  const after = countsOf(nudged);
  const byChance = sum(clean.map((prediction) => (prediction === NO_ANSWER ? 0 : (after.get(prediction) ?? 0))));
  return steadyOnes(clean, nudged).filter(Boolean).length - byChance / clean.length;
}

/** The effective number of classes among the predictions, as a share of what an even draw of as many would have. */
export function spreadOf(predictions: number[], classes: number): number {
  const sameClass = sum([...countsOf(predictions).values()].map((count) => (count / predictions.length) ** 2));
  return (1 / classes + 1 / predictions.length) / sameClass;
}
