import type { Note } from '../../core/run/run.js';
import type { CleanResults } from '../../core/samples/target.js';
import { sum } from '../../core/util/arrays.js';
import { UserError } from '../../core/util/errors.js';
import { count, percent } from '../../core/util/format.js';
import { quote } from '../../files/wording.js';
import type { AccuracyCheck } from '../task.js';
import type { Detection } from './boxes.js';
import { CLASSES_FIX } from './class-mapping.js';
import { metrics } from './metrics.js';
import type { DetectionSettings } from './settings.js';
import { boxOf, type Detections, type Objects } from './truth.js';

type Clean = CleanResults<Objects, Detections>;

/** A detector that is read or fed wrongly still finds an object here and there. */
const LEAST_MAP50 = 0.05;
/** With the classes in the right order, most objects that a box fits also get their class. */
const LEAST_RIGHT_CLASSES = 0.4;
const ENOUGH_OBJECTS = 20;

/** The further columns of such a model would be read as classes. */
export function checkStatement(name: string, { task }: Record<string, unknown>, source: string, config: object): void {
  if ('decoder' in config || typeof task !== 'string' || !['obb', 'pose', 'segment'].includes(task)) return;
  throw new UserError(
    `The ${source} of ${name} gives ${quote(task)} as its task, and aeb judges upright boxes alone. ` +
      'Export it as a plain detector, or set "decoder" on the model to a module that gives its boxes.',
  );
}

function asOneClass({ labels, predictions }: Clean): Pick<Clean, 'labels' | 'predictions'> {
  return {
    labels: labels.map((truth) => ({ ...truth, objects: truth.objects.map((object) => ({ ...object, label: 0 })) })),
    predictions: predictions.map((each) => ({
      ...each,
      detections: each.detections.map((detection): Detection => [...boxOf(detection), detection[4], 0]),
    })),
  };
}

const objectsIn = ({ labels }: Clean): number =>
  sum(labels.map(({ objects }) => objects.filter(({ leftOut }) => !leftOut).length));

/** Stops a run whose detector finds next to nothing, since it would have nothing to lose. */
export function checkAccuracy(clean: Clean, check: AccuracyCheck, settings: DetectionSettings): null {
  const { name, unlabelled } = clean.target;
  const objects = objectsIn(clean);
  if (check.minAccuracy !== undefined || (check.isDraw && objects < ENOUGH_OBJECTS)) return null;
  const advice = `Preprocessing in force: ${check.preprocessing}. Check ${check.advice}, and "confidence", "format" and "boxOrder" on the model.`;
  const pictures = `${count(clean.labels.length)} pictures`;
  if (objects === 0) {
    throw new UserError(
      unlabelled
        ? `${name} finds no object in ${pictures} at a confidence of ${settings.confidence}. ${advice}`
        : `The ${pictures} have no object of the model's classes, so none can be lost. Add pictures that have.`,
    );
  }
  if (unlabelled) return null;
  const [{ map50, recall }, { recall: located }] = [metrics(clean, settings), metrics(asOneClass(clean), settings)];
  const anyway = 'If it really is this weak, set data.minAccuracy to 0.';
  if (located * objects >= ENOUGH_OBJECTS && recall < LEAST_RIGHT_CLASSES * located) {
    throw new UserError(
      `${name} puts a box on ${percent(located)} of the objects, and gives only ${percent(recall)} their class, ` +
        `so it numbers its classes otherwise than the data does. ${CLASSES_FIX}. ${anyway}`,
    );
  }
  if (map50 >= LEAST_MAP50) return null;
  throw new UserError(
    `${name} finds next to nothing: its mAP50 is ${percent(map50)} on ${pictures}. ${advice} ${anyway}`,
  );
}

export function cleanNotes(clean: Clean, settings: DetectionSettings): Note[] {
  const { name, unlabelled } = clean.target;
  const [objects, at] = [count(objectsIn(clean)), `at a confidence of ${settings.confidence}`];
  if (unlabelled) return [{ level: 'info', text: `${name} finds ${objects} objects in the clean pictures ${at}.` }];
  const { map50, map, recall, precision = null } = metrics(clean, settings);
  const text =
    `${name}: mAP50 ${percent(map50)} and mAP ${percent(map)} on the clean pictures; ${at} it finds ` +
    `${percent(recall)} of their ${objects} objects, and ${percent(precision)} of its detections are right.`;
  return [{ level: 'info', text }];
}
