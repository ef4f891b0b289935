import { UserError } from '../../core/errors.js';
import { count, percent } from '../../core/format.js';
import { accuracyOf, betterLabelFit, describeLabelFit, nearChanceLimit } from '../../core/label-fit.js';
import { rate } from '../../core/statistics/index.js';
import type { Target } from '../../core/target.js';
import { domainNamed } from '../../domains/index.js';

/** On this many samples a model that is guessing can be told without the whole clean pass. */
const SURE_SAMPLES = 200;

/** Stops a run whose model is guessing, since its flips would mean nothing. Returns any warning about the labels. */
export function checkAccuracy(
  target: Target,
  labels: number[],
  predictions: number[],
  minAccuracy?: number,
): string | null {
  const { name, classNames } = target;
  const accuracy = accuracyOf(labels, predictions);
  const fit = betterLabelFit(labels, predictions);
  const labelWarning = fit && describeLabelFit(fit, classNames);
  // Where most samples are of one class, a model that gives one answer to everything scores far above chance.
  const isConstant = new Set(predictions).size === 1 && new Set(labels).size > 1;
  const passes =
    minAccuracy === undefined ? accuracy >= nearChanceLimit(classNames.length) && !isConstant : accuracy >= minAccuracy;
  if (passes) return labelWarning && `${name}: ${labelWarning}`;

  const domain = domainNamed(target.domain);
  const verdict = minAccuracy === undefined ? 'near chance' : `below data.minAccuracy (${percent(minAccuracy)})`;
  const constant = isConstant ? ` It answers "${classNames[predictions[0]]}" for every sample.` : '';
  const advice =
    `Check ${domain.nearChanceAdvice}, the label order (data.labels), and that the model was trained on this kind ` +
    'of data. If it really is this weak, set data.minAccuracy to 0.';
  throw new UserError(
    `The clean accuracy of ${name} is ${verdict}: ${percent(accuracy)} on ${count(labels.length)} samples, where ` +
      `chance is ${percent(1 / classNames.length)}.${constant} Preprocessing in force: ` +
      `${domain.describeInput(target.view, target.encoding)}. ${labelWarning ?? advice}`,
  );
}

/** The same check on a draw of the samples. It stops a run only where the luck of the draw cannot be the cause. */
export function checkAccuracyEarly(
  target: Target,
  labels: number[],
  predictions: number[],
  minAccuracy?: number,
): void {
  if (labels.length < SURE_SAMPLES) return;
  const best = rate(labels.filter((label, i) => label === predictions[i]).length, labels.length)?.high ?? 1;
  if (best < (minAccuracy ?? nearChanceLimit(target.classNames.length))) {
    checkAccuracy(target, labels, predictions, minAccuracy);
  }
}
