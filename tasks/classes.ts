// Figures that only a task with `classes`, or with `parts`, has.
import type { ModelEvaluation } from '../core/result/schema.js';
import type { WorstCase } from '../core/result/sign-off.js';
import { flipsOf, type Outcomes } from '../core/samples/outcomes.js';
import { failuresAmong } from '../core/samples/parts.js';
import type { Baseline } from '../core/samples/target.js';
import { classFragility, macroAuc, macroF1 } from '../core/statistics/index.js';
import { groupBy, ranked } from '../core/util/arrays.js';
import { taskOf } from './index.js';
import { predictionName } from './scores.js';

const CONFUSIONS_LISTED = 5;

/** Whether the truths and the predictions are places in `classNames`. */
export function hasClasses(baseline: Baseline): baseline is Baseline<number, number> {
  return taskOf(baseline.target).classes !== undefined;
}

/** The classes that the data has samples of, in order. */
export function presentClasses(baseline: Baseline): number[] {
  return hasClasses(baseline) ? [...new Set(baseline.labels)].sort((a, b) => a - b) : [];
}

/** Between two classes the gaps between groups are the same whichever is called positive. */
export function positiveClassOf(baseline: Baseline): number | null {
  return hasClasses(baseline) && baseline.target.classNames.length === 2 ? 1 : null;
}

/** A flipped sample's class, and the one that it was taken for. */
export interface Confusion {
  label: number;
  prediction: number;
}

export function confusionsOf(outcomes: Outcomes, baseline: Baseline): Confusion[] {
  if (!hasClasses(baseline)) return [];
  const { hits } = flipsOf(outcomes, baseline);
  return outcomes.samples.flatMap((sample, i) =>
    hits[i] ? [{ label: baseline.labels[sample], prediction: outcomes.predictions[i] as number }] : [],
  );
}

/** Each confusion once, with how often it occurs; the commonest first. */
export function countConfusions(confusions: Confusion[]): (Confusion & { count: number })[] {
  const alike = groupBy(confusions, ({ label, prediction }) => `${label} ${prediction}`);
  return ranked([...alike.values()], ({ length }) => length).map((same) => ({ ...same[0], count: same.length }));
}

/** A part that is lost turns into nothing, and a false alarm comes from nothing. */
export const NOTHING = '(nothing)';
const NO_CLASS = -2;

function confusedParts({ samples, parts = [] }: Outcomes, { parts: clean = [] }: Baseline): Confusion[] {
  return parts.flatMap((changed, i) =>
    failuresAmong(clean[samples[i]], changed ?? []).map(({ label = NO_CLASS, takenFor = NO_CLASS, isFalseAlarm }) =>
      isFalseAlarm ? { label: NO_CLASS, prediction: label } : { label, prediction: takenFor },
    ),
  );
}

export function commonestConfusions(
  outcomes: Outcomes,
  baseline: Baseline,
): Required<Pick<WorstCase, 'errors' | 'commonestAnswer'>> {
  const nameOf = (label: number): string =>
    label === NO_CLASS ? NOTHING : predictionName(baseline.target.classNames, label);
  const answerOf = ({ label, prediction }: Confusion): string =>
    `${label === prediction ? 'a misplaced ' : ''}${nameOf(prediction)}`;
  const confusions = [...confusionsOf(outcomes, baseline), ...confusedParts(outcomes, baseline)];
  const [most] = ranked([...groupBy(confusions, answerOf).values()], ({ length }) => length);
  return {
    errors: countConfusions(confusions)
      .slice(0, CONFUSIONS_LISTED)
      .map((each) => ({ from: nameOf(each.label), to: answerOf(each), count: each.count })),
    commonestAnswer: most ? { to: answerOf(most[0]), count: most.length } : null,
  };
}

type ClassMetrics = Pick<ModelEvaluation, 'macroF1' | 'auc' | 'fragility'>;

export const NO_CLASS_METRICS: ClassMetrics = {
  macroF1: null,
  auc: null,
  fragility: { mean: null, max: null, infinite: false },
};

/** `probabilities` has a row for each of the `samples`. */
export function classMetrics(
  { labels, predictions }: Baseline<number, number>,
  samples: number[],
  probabilities: Float64Array[],
): ClassMetrics {
  const [truth, predicted] = [labels, predictions].map((all) => samples.map((sample) => all[sample]));
  const { mean, max, infinite } = classFragility(truth, probabilities);
  return {
    macroF1: macroF1(truth, predicted),
    auc: macroAuc(truth, probabilities),
    fragility: { mean, max, infinite },
  };
}
