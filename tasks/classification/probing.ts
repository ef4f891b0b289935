import { NO_ANSWER } from '../../core/samples/scores.js';
import { sum, tally } from '../../core/util/arrays.js';
import { detectScoreKind } from '../scores.js';
import type { Probing } from '../task.js';
import { accuracyInAnyOrder, MIN_SAMPLES_PER_LABEL } from './label-fit.js';

/** Below this spread, stability favours a convention that scatters a few classes over many (docs/reference/models.md). */
const MIN_SPREAD = 0.5;

/**
 * How many predictions survive a small change, less how many would by chance, so that one answer to everything scores
 * 0. It reads no confidence: inputs that are far too large make a model sure of nonsense.
 */
function stability(clean: number[], changed: number[]): number {
  const after = tally(changed);
  const byChance = sum(clean.map((prediction) => (prediction === NO_ANSWER ? 0 : (after.get(prediction) ?? 0))));
  const kept = clean.filter((prediction, i) => prediction !== NO_ANSWER && prediction === changed[i]);
  return kept.length - byChance / clean.length;
}

/** The effective number of classes among the predictions, as a share of what an even draw of as many would have. */
export function classSpread(predictions: number[], classes: number): number {
  const sameClass = sum([...tally(predictions).values()].map((count) => (count / predictions.length) ** 2));
  return (1 / classes + 1 / predictions.length) / sameClass;
}

export const probing: Probing<number, number> = {
  scoreKind: detectScoreKind,
  // With labels in the wrong order the right convention scores worst, so it is credited with the order that fits.
  points: (labels, predictions) => Math.round(accuracyInAnyOrder(labels, predictions) * labels.length),
  minSamples: (labels) => MIN_SAMPLES_PER_LABEL * new Set(labels).size,
  stability,
  areVaried: (predictions, classes) => classSpread(predictions, classes) >= MIN_SPREAD,
};
