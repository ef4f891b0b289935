import { UserError } from '../../core/errors.js';
import { count, percent } from '../../core/format.js';
import { accuracyOf, betterLabelFit, describeLabelFit, nearChanceLimit } from '../../core/label-fit.js';
import type { Target } from '../../core/target.js';
import { domainNamed } from '../../domains/index.js';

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
  if (accuracy >= (minAccuracy ?? nearChanceLimit(classNames.length)))
    return labelWarning && `${name}: ${labelWarning}`;

  const domain = domainNamed(target.domain);
  const verdict = minAccuracy === undefined ? 'near chance' : `below data.minAccuracy (${percent(minAccuracy)})`;
  const advice =
    `Check ${domain.nearChanceAdvice}, the label order (data.labels), and that the model was trained on this kind ` +
    'of data. If it really is this weak, set data.minAccuracy to 0.';
  throw new UserError(
    `The clean accuracy of ${name} is ${verdict}: ${percent(accuracy)} on ${count(labels.length)} samples, where ` +
      `chance is ${percent(1 / classNames.length)}. Preprocessing in force: ` +
      `${domain.describeInput(target.view, target.encoding)}. ${labelWarning ?? advice}`,
  );
}
