import { argmax, classCount, NO_ANSWER, type Row } from '../../core/samples/scores.js';
import { accuracyMetric } from '../../core/samples/target.js';
import { OtherTask, UserError } from '../../core/util/errors.js';
import { areLists } from '../../files/tables/truths.js';
import { labelArrays, lossOptions, softmaxLoss } from '../cross-entropy.js';
import { mapLabels } from '../label-mapping.js';
import { type LabelInput, type LabelMapping, mappedLabels } from '../labels.js';
import { gradeOf, marginOf, predictionName, toProbabilities } from '../scores.js';
import type { Task } from '../task.js';
import { checkAccuracy, cleanNotes } from './accuracy-checks.js';
import { checkGraph, checkOneChoice, checkScoreKind, checkSingleScore, checkStatement } from './model-checks.js';
import { probing } from './probing.js';

/** Holds for scores of any kind that rises with a class's probability. */
export function isTopClass(scores: ArrayLike<number>, label: number): boolean {
  return argmax(scores) === label;
}

/** Labels that fit no class may be lists of classes. */
function mapClasses(input: LabelInput): LabelMapping {
  try {
    return mapLabels(input);
  } catch (error) {
    if (!(error instanceof UserError) || error instanceof OtherTask || !areLists(input.labels)) throw error;
    throw new OtherTask('multi-label', `${error.message} If each is a list of labels, set "task: multi-label".`);
  }
}

/** One class for each sample. A truth and a prediction are places among the model's classes; an answer, their probabilities. */
export const classification: Task<number, number, Float64Array> = {
  name: 'classification',
  accepts: (domain) => domain !== 'retrieval',
  options: { harden: lossOptions.shape },

  classCount: (row: Row) => classCount(row.length),
  mapLabels: mapClasses,
  truthsOf: mappedLabels,
  // A sample without a clean answer gets a class that its prediction differs from, so it cannot flip.
  asTruth: (prediction) => (prediction === NO_ANSWER ? 0 : prediction),

  decode: (row: Row, _sample, { scores }) => toProbabilities(row, scores),
  predict: argmax,
  confidence: marginOf,
  judge: (probabilities, label) => ({ passed: isTopClass(probabilities, label), ...gradeOf(probabilities, label) }),
  describe: (value, { classNames }) => predictionName(classNames, value),
  isUnanswered: (prediction) => prediction === NO_ANSWER,
  metrics: accuracyMetric,

  loss: softmaxLoss,
  truthArrays: labelArrays,

  classes: { probabilities: (answer) => answer },
  probing,
  checks: {
    statement: checkStatement,
    graph: checkGraph,
    firstOutput: checkScoreKind,
    outputs: checkOneChoice,
    target: checkSingleScore,
    accuracy: checkAccuracy,
    notes: cleanNotes,
  },
};
