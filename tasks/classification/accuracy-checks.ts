import type { Note } from '../../core/run/run.js';
import { NO_ANSWER } from '../../core/samples/scores.js';
import { type CleanResults, cleanAccuracy, type Target } from '../../core/samples/target.js';
import type { Rate } from '../../core/statistics/index.js';
import { UserError } from '../../core/util/errors.js';
import { count, percent, percentWithInterval } from '../../core/util/format.js';
import type { AccuracyCheck } from '../task.js';
import { NAN_ADVICE, unansweredNotes } from '../unanswered.js';
import { betterLabelFit, describeLabelFit, ignoresRareClasses, nearChanceLimit, skewOf } from './label-fit.js';

type Clean = CleanResults<number, number>;

/** On this many samples a model that is guessing can be told without the whole clean pass. */
const SURE_SAMPLES = 200;

/** The answer that the model gives wherever it gives one, if there is only one. */
function onlyAnswer(predictions: number[]): number | undefined {
  const answers = [...new Set(predictions)].filter((prediction) => prediction !== NO_ANSWER);
  return answers.length === 1 ? answers[0] : undefined;
}

/** Without labels, one answer to everything is the only sign of a model that is fed wrongly. */
function checkAnswersVary({ target, predictions }: Clean, { minAccuracy, preprocessing, advice }: AccuracyCheck): void {
  const answer = onlyAnswer(predictions);
  if (answer === undefined || minAccuracy === 0) return;
  throw new UserError(
    `${target.name} answers "${target.classNames[answer]}" for every one of ${count(predictions.length)} samples, as ` +
      `a model does when it is fed wrongly. Preprocessing in force: ${preprocessing}. Check ${advice}. ` +
      'If the samples really are all of that class, state the preprocessing and set data.minAccuracy to 0.',
  );
}

function describeChance(labels: number[], { classNames }: Target): string {
  const skew = skewOf(labels, classNames.length);
  if (!skew) return `chance is ${percent(1 / classNames.length)}`;
  return `chance is ${percent(skew.share)} (the share of the commonest class, "${classNames[skew.label]}")`;
}

/** Stops a run whose model is guessing, since its flips would mean nothing. Returns any warning about the labels. */
export function checkAccuracy(clean: Clean, check: AccuracyCheck): string | null {
  const { target, labels, predictions } = clean;
  const { minAccuracy, isDraw } = check;
  const { name, classNames } = target;
  if (isDraw && labels.length < SURE_SAMPLES) return null;
  if (target.unlabelled) {
    checkAnswersVary(clean, check);
    return null;
  }
  const { value: accuracy, high } = cleanAccuracy(clean) as Rate;
  if (isDraw && high >= (minAccuracy ?? nearChanceLimit(classNames.length))) return null;
  const fit = betterLabelFit(labels, predictions);
  const labelWarning = fit && describeLabelFit(fit, classNames);
  const answer = new Set(labels).size > 1 ? onlyAnswer(predictions) : undefined;
  const isGuessing =
    accuracy < nearChanceLimit(classNames.length) ||
    answer !== undefined ||
    ignoresRareClasses(labels, predictions, classNames.length);
  if (minAccuracy === undefined ? !isGuessing : accuracy >= minAccuracy) {
    return labelWarning && `${name}: ${labelWarning}`;
  }

  const verdict = minAccuracy === undefined ? 'near chance' : `below data.minAccuracy (${percent(minAccuracy)})`;
  const constant = answer === undefined ? '' : ` It answers "${classNames[answer]}" for every sample.`;
  const unanswered = predictions.filter((prediction) => prediction === NO_ANSWER).length;
  const silent = unanswered > 0 ? ` It gives NaN for ${count(unanswered)} of them. ${NAN_ADVICE}` : '';
  const advice =
    `Check ${check.advice}, the label order (data.labels), and that the model was ` +
    'trained on this kind of data. If it really is this weak, set data.minAccuracy to 0.';
  throw new UserError(
    `The clean accuracy of ${name} is ${verdict}: ${percent(accuracy)} on ${count(labels.length)} samples, where ` +
      `${describeChance(labels, target)}.${constant}${silent} ` +
      `Preprocessing in force: ${check.preprocessing}. ${labelWarning ?? advice}`,
  );
}

function cleanSummary(clean: Clean): string {
  const { target, labels, predictions } = clean;
  const { name, classNames } = target;
  if (target.unlabelled) {
    const answers = predictions.filter((prediction) => prediction !== NO_ANSWER);
    const skew = skewOf(answers, classNames.length);
    const commonest = skew ? `, ${percent(skew.share)} of them to "${classNames[skew.label]}"` : '';
    return `${name} assigns the clean samples to ${count(new Set(answers).size)} of its ${count(classNames.length)} classes${commonest}.`;
  }
  const accuracy = cleanAccuracy(clean);
  const chance = skewOf(labels, classNames.length) ? `, where ${describeChance(labels, target)}` : '';
  return `${name}: clean accuracy ${percentWithInterval(accuracy)}${chance}.`;
}

export function cleanNotes(clean: Clean, names: string[]): Note[] {
  return [
    ...unansweredNotes(clean.target, names, (sample) => clean.predictions[sample] === NO_ANSWER),
    { level: 'info', text: cleanSummary(clean) },
  ];
}
