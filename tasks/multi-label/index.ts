import { z } from 'zod';
import type { Row } from '../../core/samples/scores.js';
import { sigmoid } from '../../core/statistics/algebra.js';
import { range } from '../../core/util/arrays.js';
import { count } from '../../core/util/format.js';
import { mapLabels } from '../label-mapping.js';
import type { LabelInput, LabelMapping } from '../labels.js';
import { listClasses } from '../parts.js';
import { inUnitRange, noiseBetween } from '../scores.js';
import type { Probing, Task } from '../task.js';
import { checkAccuracy, checkGraph, checkProbabilities, cleanNotes } from './checks.js';
import { type GivenLabels, judge, type LabelSet, merit, predict } from './judge.js';
import { classMetrics, METRIC_NAMES, metrics } from './metrics.js';
import {
  carryOver,
  dataOptions,
  describeThreshold,
  type MultiLabelSettings,
  modelOptions,
  settingsSchema,
  thresholdAt,
  thresholdsFor,
} from './settings.js';
import { labelSetArrays, sigmoidLoss } from './training.js';

type MultiLabel = Task<LabelSet, GivenLabels, Float64Array, MultiLabelSettings>;

/** Of the probe's samples: with fewer that differ from the first, their steadiness says nothing of the preprocessing. */
const LEAST_DIFFERING = 0.25;

const asPairs = (answers: Float64Array[]): Row[] =>
  answers.flatMap((answer) => Array.from(answer, (score) => Float64Array.of(1 - score, score)));

const probing: Probing<LabelSet, GivenLabels, Float64Array> = {
  scoreKind: (rows) => (rows.every(inUnitRange) ? 'probabilities' : 'logits'),
  merit,
  areVaried: (predictions) =>
    predictions.filter(({ labels }) => String(labels) !== String(predictions[0].labels)).length >=
    LEAST_DIFFERING * predictions.length,
  noise: (first, second) => noiseBetween(asPairs(first), asPairs(second)),
};

/** `outputOf` has every output that the data speaks of. A list speaks of all: a label that it lacks is absent. */
function mapLabelSets(input: LabelInput, { threshold }: MultiLabelSettings): LabelMapping {
  const mapping = mapLabels(input);
  const { outputOf, classNames } = mapping;
  if (input.labels.length > 0 && (input.dataClassNames?.length ?? Infinity) >= input.outputs) {
    const mapped = new Set(Object.values(outputOf));
    for (const [output, name] of classNames.entries()) if (!mapped.has(output)) outputOf[name] ??= output;
  }
  thresholdsFor(threshold, classNames, Object.entries(outputOf));
  const note =
    input.labels.length > 0 ? mapping.note : 'The data has no labels, so those of the clean samples stand for them.';
  return { ...mapping, note: `it is read as multi-label. ${note}` };
}

const fit: NonNullable<MultiLabel['settings']>['fit'] = (given, { target }) => {
  const { classNames, outputOf, output, scores, unlabelled } = target;
  const mapped = new Set(outputOf.map(([, label]) => label));
  const unjudged = unlabelled ? [] : range(classNames.length).filter((label) => !mapped.has(label));
  const threshold = thresholdsFor(given.threshold, classNames, outputOf);
  const reading = `the output "${output}" is read as ${scores}, and a label is given at ${describeThreshold(threshold)}.`;
  const settings = { threshold, outputs: classNames.length };
  if (unjudged.length === 0) return { settings, notes: [reading] };
  const leftOut = `the data says nothing of ${count(unjudged.length)} of its labels, so they are left out.`;
  return { settings: { ...settings, unjudged }, notes: [reading, leftOut] };
};

function multiLabelWith(settings: MultiLabelSettings): MultiLabel {
  return {
    name: 'multi-label',
    accepts: (domain) => ['image', 'text', 'table'].includes(domain),
    options: { model: modelOptions.shape, data: dataOptions.shape },
    settings: {
      schema: settingsSchema,
      given: (model) => modelOptions.parse(model),
      fit,
      carryOver,
      apply: multiLabelWith,
    },

    classCount: (row: Row) => row.length,
    mapLabels: (input) => mapLabelSets(input, settings),
    truthsOf(labels, { outputOf }) {
      const outputs = new Map(outputOf);
      return labels.map((label) => {
        const places = (JSON.parse(label) as string[]).flatMap((name) => outputs.get(name) ?? []);
        return { labels: [...new Set(places)].sort((a, b) => a - b) };
      });
    },
    truthSchema: (classes) => z.strictObject({ labels: z.array(z.number().int().min(0).lt(classes)) }),
    asTruth: ({ labels }) => ({ labels }),

    decode: (row: Row, _sample, { scores }) =>
      Float64Array.from(row, scores.includes('logit') ? (logit) => sigmoid(logit) : Number),
    predict: (answer, truth) => predict(answer, truth, settings),
    confidence: (answer) =>
      answer.reduce((least, score, label) => {
        const threshold = thresholdAt(settings.threshold, label);
        return Math.min(least, Math.abs(score - threshold) / (score < threshold ? threshold : 1 - threshold) || 0);
      }, 1),
    judge: (answer, truth) => judge(answer, truth, settings),
    describe: ({ labels }, { classNames }) => listClasses(labels, classNames) || 'no label',
    isUnanswered: ({ hasNaN }) => hasNaN === true,
    metrics: (results) => metrics(results, settings),
    byClass: classMetrics,
    metricNames: METRIC_NAMES,

    loss: sigmoidLoss,
    truthArrays: (truths) => labelSetArrays(truths, settings),

    parts: { name: 'labels', expect: ({ labels }, clean) => ({ labels, given: clean.labels }) },
    flipDefinition: (unlabelled) =>
      `A flip is a label that is found when clean and lost after a valid change, or a new ${unlabelled ? 'label' : 'false alarm'}, ` +
      `at ${describeThreshold(settings.threshold)}.` +
      (unlabelled ? ' The data has no labels, so those of the clean samples stand for them.' : ''),
    probing,
    checks: {
      graph: checkGraph,
      outputs: checkProbabilities,
      accuracy: (clean, check) => checkAccuracy(clean, check, settings),
      notes: (clean, names) => cleanNotes(clean, names, settings),
    },
  };
}

/** Any number of labels for each sample. A sample is judged by its labels, each at its own threshold. */
export const multiLabel = multiLabelWith(settingsSchema.parse({}));
