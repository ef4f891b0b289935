import { mean } from '../../core/statistics/index.js';
import { count } from '../../core/util/format.js';
import { mapByName } from '../class-names.js';
import { listClasses } from '../parts.js';
import type { Task, Tensors } from '../task.js';
import { LABEL, SCORE } from './boxes.js';
import { checkAccuracy, checkStatement, cleanNotes } from './checks.js';
import { mapClasses } from './class-mapping.js';
import { candidatesOf, decode } from './decode.js';
import { expectation, judge, merit, overlayOf } from './judge.js';
import { classMetrics, METRIC_NAMES, metrics } from './metrics.js';
import { type DetectionSettings, dataOptions, decoderOption, modelOptions, settingsSchema } from './settings.js';
import { HARDEN_DEFAULTS, headLoss } from './training.js';
import { asTruth, type Detections, move, type Objects, truthSchema, truthsOf } from './truth.js';

/** Of the probe's pictures: with fewer that have a detection, their steadiness says nothing of the preprocessing. */
const LEAST_WITH_OBJECTS = 0.1;

function detectionWith(settings: DetectionSettings): Task<Objects, Detections, Detections, DetectionSettings> {
  const confidentIn = ({ detections }: Detections): Detections['detections'] =>
    detections.filter((each) => each[SCORE] >= settings.confidence);
  return {
    name: 'detection',
    accepts: (domain) => domain === 'image',
    options: {
      model: { ...modelOptions.shape, ...decoderOption.shape },
      data: dataOptions.shape,
      defaults: { harden: HARDEN_DEFAULTS },
    },
    settings: {
      schema: settingsSchema,
      given: (model, data) => ({ ...modelOptions.parse(model), ...dataOptions.parse(data) }),
      fit(given, { target }) {
        if (target.unlabelled) return { settings: given, notes: [] };
        const classes = [...new Set(target.outputOf.map(([, output]) => output))].sort((a, b) => a - b);
        const others = target.classNames.length - classes.length;
        const notes =
          others > 0
            ? [`the data has no labels for ${count(others)} of its classes, so their detections are left out.`]
            : [];
        return { settings: { ...given, classes }, notes };
      },
      carryOver: ({ classes: _classes, format, boxOrder, classMap, ...rest }, { classNames, hasSameOutputs }) => ({
        ...rest,
        ...(hasSameOutputs && { format, boxOrder }),
        classMap: mapByName(classMap, classNames),
      }),
      apply: detectionWith,
    },

    // Planes, such as the raw heads beside YOLOv5's boxes, hold no detections.
    outputs: ({ signature }, config) => {
      const { output } = config;
      const tensors = signature.outputs.filter(({ type }) => type !== null);
      const tables = tensors.filter(({ shape }) => shape.length < 4 || 'decoder' in config);
      return output ? [output] : (tables.length > 0 ? tables : tensors).map(({ name }) => name);
    },
    classCount: (output: Tensors) => candidatesOf(output, settings).classes,
    mapLabels: (input) => mapClasses(input, settings.classMap),
    truthsOf,
    truthSchema,
    asTruth: (prediction) => asTruth(prediction, settings.confidence),
    move,

    decode: (output: Tensors) => decode(output, settings),
    predict: (answer, truth) =>
      truth?.outline
        ? { ...answer, objects: truth.objects.map(({ wasFound: _wasFound, ...object }) => object) }
        : answer,
    confidence: (answer) => mean(confidentIn(answer).map((each) => each[SCORE])) ?? 0,
    judge: (answer, truth) => judge(answer, truth, settings),
    describe(value, { classNames }) {
      const labels =
        'detections' in value ? confidentIn(value).map((each) => each[LABEL]) : value.objects.map(({ label }) => label);
      return listClasses(labels, classNames) || 'nothing';
    },
    overlay: async ({ prediction, truth }, { classNames }) => overlayOf(prediction, truth, settings, classNames),
    metrics: (results) => metrics(results, settings),
    byClass: (clean) => classMetrics(clean, settings),
    metricNames: METRIC_NAMES,

    loss: () => headLoss(settings),

    parts: { name: 'objects', expect: (truth, clean) => expectation(truth, clean, settings) },
    flipDefinition: (unlabelled) =>
      `A flip is an object that is found when clean and lost after a valid change, or a ${unlabelled ? 'new detection' : 'new false alarm'}, ` +
      `at a confidence of ${settings.confidence} and an overlap of ${settings.minIou}.` +
      (unlabelled ? ' The data has no labels, so the clean detections stand for the objects.' : ''),
    probing: {
      merit: (truth, prediction) => merit(truth, prediction, settings.minIou),
      areVaried: (predictions) =>
        predictions.filter((each) => confidentIn(each).length > 0).length >= LEAST_WITH_OBJECTS * predictions.length,
    },
    checks: {
      statement: checkStatement,
      accuracy: (clean, check) => checkAccuracy(clean, check, settings),
      notes: (clean) => cleanNotes(clean, settings),
    },
  };
}

/** Boxes with classes. A picture is judged by its objects, at the confidence at which the user acts on a detection. */
export const detection = detectionWith(settingsSchema.parse({}));
