import { percent } from '../../core/util/format.js';
import { mapByName, nameOrNumber } from '../class-names.js';
import { listClasses } from '../parts.js';
import type { Task, Tensors } from '../task.js';
import { checkAccuracy, cleanNotes } from './checks.js';
import { mapClasses } from './class-mapping.js';
import { occurring, type Scored, totalsOf } from './confusion.js';
import { decode, type Segmented } from './decode.js';
import { fit } from './fit.js';
import { confusionWith, expectation, judge, merit, scoredAlone } from './judge.js';
import { IGNORED } from './mask.js';
import { classMetrics, METRIC_NAMES, metrics } from './metrics.js';
import { checkScoreKind, checkStatement, mapOutput } from './model-checks.js';
import { move } from './move.js';
import { overlayOf } from './overlay.js';
import { classCountOf, scoreMapOf } from './score-map.js';
import { dataOptions, maskOptions, type SegmentationSettings, settingsSchema } from './settings.js';
import { HARDEN_DEFAULTS, maskArrays, pixelLoss } from './training.js';
import { classesOf, maskOf, type Regions, regionsSchema, truthOf, truthsOf } from './truth.js';

/** Of the probe's pictures: with fewer that have two classes, their steadiness says nothing of the preprocessing. */
const LEAST_WITH_REGIONS = 0.1;
/** A prediction that was made beside a truth has kept no mask. */
const NOTHING_KNOWN = truthOf({ width: 1, height: 1, classes: Uint8Array.of(IGNORED) });

function segmentationWith(settings: SegmentationSettings): Task<Regions, Scored, Segmented, SegmentationSettings> {
  const paintedIn = ({ confusion }: Scored): number[] => {
    const { all, predicted } = totalsOf(confusion);
    return occurring(predicted).filter((label) => predicted[label] >= settings.minArea * all);
  };
  return {
    name: 'segmentation',
    accepts: (domain) => domain === 'image',
    options: {
      data: { ...maskOptions.shape, ...dataOptions.shape },
      defaults: { harden: HARDEN_DEFAULTS },
    },
    settings: {
      schema: settingsSchema,
      given: ({ scores }, data) => ({
        ...dataOptions.parse(data),
        ...(scores && { scores: scores.includes('logit') ? 'logits' : 'probabilities' }),
      }),
      fit,
      carryOver: ({ minIou, minArea, classMap, background }, { classNames }) => ({
        minIou,
        minArea,
        classMap: mapByName(classMap, classNames),
        background: nameOrNumber(background, classNames),
      }),
      apply: segmentationWith,
    },

    outputs: (model, given) => [mapOutput(model, given)],
    classCount: (output: Tensors) => classCountOf(scoreMapOf(output, settings.scores)),
    mapLabels: (input) => mapClasses(input, settings.classMap),
    truthsOf,
    truthSchema: () => regionsSchema.pick({ size: true, runs: true, labels: true }).strict().refine(maskOf),
    asTruth: ({ mask }) => mask ?? NOTHING_KNOWN,
    move,

    decode: (output: Tensors) => decode(output, settings),
    predict: (answer, truth) => ({
      ...(truth ? { confusion: confusionWith(answer, truth) } : scoredAlone(answer, settings)),
      ...(!settings.scores && { scores: answer.scores }),
    }),
    confidence: (answer) => answer.confidence,
    judge: (answer, truth) => judge(confusionWith(answer, truth), truth, settings),
    describe(value, { classNames }) {
      const labels = 'confusion' in value ? paintedIn(value) : classesOf(value);
      const regions = labels.filter((label) => label !== settings.background);
      return listClasses(regions, classNames) || 'nothing';
    },
    overlay: async ({ answer, truth }, { classNames }) => overlayOf(await answer(), truth, settings, classNames),
    metrics,
    byClass: classMetrics,
    metricNames: METRIC_NAMES,

    loss: (harden, target) => pixelLoss(harden, target, settings),
    truthArrays: maskArrays,

    parts: { name: 'regions', expect: (truth, clean) => expectation(truth, clean, settings) },
    flipDefinition: (unlabelled) =>
      `A flip is a region, which is all the pixels of one class in a picture, that has an IoU of ${settings.minIou} or more when ` +
      `clean and less after a valid change, or a class that newly covers ${percent(settings.minArea)} of a picture that does not have it.` +
      (unlabelled ? ' The data has no labels, so the clean answers stand for the masks.' : ''),
    probing: {
      merit: (_truth, prediction) => merit(prediction, settings),
      areVaried: (predictions) =>
        predictions.filter((each) => paintedIn(each).length > 1).length >= LEAST_WITH_REGIONS * predictions.length,
    },
    checks: {
      statement: checkStatement,
      firstOutput: (name, output: Tensors, given) => checkScoreKind(name, scoreMapOf(output, settings.scores), given),
      accuracy: (clean, check) => checkAccuracy(clean, check, settings),
      notes: (clean) => cleanNotes(clean, settings),
    },
  };
}

/** A class for each pixel. A picture is judged by its regions. */
export const segmentation = segmentationWith(settingsSchema.parse({}));
