import { z } from 'zod';
import type { Row } from '../../core/samples/scores.js';
import { clamp } from '../../core/util/arrays.js';
import { UserError } from '../../core/util/errors.js';
import type { Judgement, Probing, Task } from '../task.js';
import { checkAccuracy, checkGraph, checkOneNumber, cleanNotes } from './checks.js';
import { METRIC_NAMES, metrics } from './metrics.js';
import {
  allowedError,
  checkConfig,
  dataOptions,
  defaultTolerance,
  describeDefault,
  describeTolerance,
  PROVISIONAL,
  type RegressionSettings,
  settingsSchema,
} from './tolerance.js';
import { huberLoss, valueArrays } from './training.js';
import { answered, NO_NUMBER, type Predicted, predictedOf, quantity, spreadOf } from './values.js';

type Regression = Task<number, Predicted, number, RegressionSettings>;

/** The margin of an exact answer. The search takes margins for log-odds, and this is about a sure class's. */
const MAX_MARGIN = 4;
const MIN_MARGIN = -50;
const MARGIN_STEPS = 64;
/** In binary, 1.1 less 1 is a little more than 0.1. */
const ROUNDING = 1 + 1e-9;

function judge(answer: number, truth: number, allowed: number): Judgement {
  const error = Math.abs(Number(predictedOf(answer)) - truth);
  const share = Number.isNaN(error) ? Infinity : error && error / allowed;
  const margin = Math.floor(clamp(MAX_MARGIN * (ROUNDING - share), MIN_MARGIN, MAX_MARGIN) * MARGIN_STEPS);
  return { passed: share <= ROUNDING, margin: margin / MARGIN_STEPS + 0, error: 1 - 1 / (1 + share) };
}

const probing: Probing<number, Predicted, number> = {
  // It needs no tolerance, and one wild answer costs no more than any other that is far off.
  merit: (truth, prediction) =>
    prediction === NO_NUMBER ? 0 : 1 - (Math.abs(prediction - truth) / (Math.abs(prediction) + Math.abs(truth)) || 0),
  // Inputs that are far too small give the steadiest numbers, so steadiness cannot choose a preprocessing.
  areVaried: () => false,
  noise(first, second) {
    const [ours, theirs] = answered(first.map(predictedOf), second.map(predictedOf));
    if (ours.length < Math.max(...[first, second].map((all) => all.filter(Number.isFinite).length))) return Infinity;
    const noise = Math.hypot(...ours.map((value, i) => value - theirs[i])) / Math.sqrt(ours.length);
    return noise ? noise / (spreadOf(ours) || Math.abs(ours[0])) : 0;
  },
};

const fit: NonNullable<Regression['settings']>['fit'] = (given, { target, labels, predictions }) => {
  if (given.tolerance !== undefined) return { settings: given, notes: [] };
  const { name, unlabelled = false } = target;
  const tolerance = defaultTolerance(unlabelled ? answered(labels, predictions)[0] : labels);
  if (tolerance === 0) {
    throw new UserError(
      unlabelled
        ? `${name} gives all the search samples the same number, as a model does when it is fed wrongly. Check its preprocessing.`
        : 'All the search samples have the same label. Check data.labelColumn, or set data.tolerance.',
    );
  }
  return {
    settings: { tolerance, isDefault: true },
    notes: [`a sample passes where it is ${describeTolerance(tolerance, unlabelled)}. ${describeDefault(unlabelled)}`],
  };
};

function regressionWith({ tolerance = PROVISIONAL, isDefault }: RegressionSettings): Regression {
  return {
    name: 'regression',
    accepts: (domain) => ['image', 'text', 'table'].includes(domain),
    options: { data: dataOptions.shape },
    settings: { schema: settingsSchema, given: (_, data) => dataOptions.parse(data), fit, apply: regressionWith },

    classCount: () => 0,
    mapLabels: ({ labels }) => ({
      outputOf: {},
      classNames: [],
      note:
        labels.length > 0
          ? `it is read as a regressor of ${JSON.stringify(labels[0])}.`
          : 'it is read as a regressor. The data has no labels, so the clean predictions stand for them.',
      hasWithheld: false,
    }),
    truthsOf: (labels) => labels.map(Number),
    truthSchema: () => z.number(),
    // NaN is within no tolerance of anything, so a sample without a clean answer cannot flip.
    asTruth: (prediction) => (prediction === NO_NUMBER ? 0 : prediction),

    decode: (row: Row) => row[0],
    predict: predictedOf,
    confidence: () => 1,
    judge: (answer, truth) => judge(answer, truth, allowedError(tolerance, truth)),
    describe: (value) => (value === NO_NUMBER ? 'no answer (NaN)' : quantity(value, 6)),
    isUnanswered: (prediction) => prediction === NO_NUMBER,
    metrics,
    metricNames: METRIC_NAMES,

    loss: huberLoss,
    truthArrays: (truths) => valueArrays(truths, tolerance),

    flipDefinition: (unlabelled) =>
      (unlabelled
        ? `The data has no labels, so a flip is a sample that is not ${describeTolerance(tolerance, true)} after a valid change.`
        : `A sample is right where its prediction is ${describeTolerance(tolerance, false)}, and a flip is one that is right when clean and wrong after a valid change.`) +
      (isDefault ? ` ${describeDefault(unlabelled)}` : ''),
    probing,
    checks: {
      config: checkConfig,
      graph: checkGraph,
      firstOutput: checkOneNumber,
      accuracy: checkAccuracy,
      notes: (clean, names) => cleanNotes(clean, names, tolerance),
    },
  };
}

/** One number for each sample, which passes where its error is within the tolerance. */
export const regression = regressionWith({});
