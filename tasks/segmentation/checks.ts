import type { Note } from '../../core/run/run.js';
import type { CleanResults } from '../../core/samples/target.js';
import { mean } from '../../core/statistics/index.js';
import { ranked, tally } from '../../core/util/arrays.js';
import { UserError } from '../../core/util/errors.js';
import { count, percent, shortList } from '../../core/util/format.js';
import { quote } from '../../files/wording.js';
import { predictionName } from '../scores.js';
import type { AccuracyCheck } from '../task.js';
import { CLASSES_FIX } from './class-mapping.js';
import { type Confusion, iouOf, pooled, type Scored, totalsOf } from './confusion.js';
import { judge } from './judge.js';
import { metrics } from './metrics.js';
import type { SegmentationSettings } from './settings.js';
import type { Regions } from './truth.js';

type Clean = CleanResults<Regions, Scored>;

/** A segmenter that is read or fed wrongly still hits a region here and there. */
const LEAST_FOUND = 0.05;
const ENOUGH_REGIONS = 20;
/** An IoU that is no chance, over so many regions. */
const [CLEAR_IOU, CLEAR_REGIONS] = [0.3, 3];
const CLASSES_LISTED = 5;

/** The class of each region that counts, and of each that is found. */
function regionsIn({ labels, predictions }: Clean, settings: SegmentationSettings): { all: number[]; found: number[] } {
  const regions = labels
    .flatMap((truth, i) => judge(predictions[i].confusion, truth, settings).parts)
    .filter(({ passed, isFalseAlarm }) => passed !== null && !isFalseAlarm);
  return {
    all: regions.map(({ label }) => label as number),
    found: regions.filter(({ passed }) => passed).map(({ label }) => label as number),
  };
}

/** For each true class, the model's class that covers it best, each taken once. */
function bestPartners(confusion: Confusion): Map<number, { partner: number; iou: number }> {
  const { inTruth, predicted } = totalsOf(confusion);
  const iou = ([label, given, pixels]: Confusion[number]): number =>
    pixels / (inTruth[label] + predicted[given] - pixels);
  const partners = new Map<number, { partner: number; iou: number }>();
  const taken = new Set<number>();
  for (const cell of ranked(confusion, iou)) {
    if (partners.has(cell[0]) || taken.has(cell[1])) continue;
    partners.set(cell[0], { partner: cell[1], iou: iou(cell) });
    taken.add(cell[1]);
  }
  return partners;
}

/** Stops a run whose segmenter finds next to nothing, since it would have nothing to lose. */
export function checkAccuracy(clean: Clean, check: AccuracyCheck, settings: SegmentationSettings): string | null {
  const { name, unlabelled, classNames } = clean.target;
  const { all, found } = regionsIn(clean, settings);
  if (check.minAccuracy !== undefined || (check.isDraw && all.length < ENOUGH_REGIONS)) return null;
  const advice = `Preprocessing in force: ${check.preprocessing}. Check ${check.advice} on the model.`;
  const pictures = `${count(clean.labels.length)} pictures`;
  if (all.length === 0) {
    throw new UserError(
      unlabelled
        ? `${name} finds nothing but background in ${pictures}. ${advice}`
        : `The masks of the ${pictures} have nothing but background and ignored pixels, so no region can be lost. ` +
            'Check data.ignore and data.background, or add pictures that have regions.',
    );
  }
  if (unlabelled) return null;
  const confusion = pooled(clean.predictions);
  const [totals, partners] = [totalsOf(confusion), bestPartners(confusion)];
  const isRenumbered = (label: number): boolean =>
    (partners.get(label)?.iou ?? 0) >= Math.max(CLEAR_IOU, 3 * iouOf(totals, label));
  const renumbered = [...tally(all)].filter(([label, regions]) => regions >= CLEAR_REGIONS && isRenumbered(label));
  const pairs = renumbered.map(
    ([label]) => `${quote(predictionName(classNames, label))} is its class ${partners.get(label)?.partner}`,
  );
  const otherwise = `${name} seems to number its classes otherwise than the masks do: ${shortList(pairs, CLASSES_LISTED)}. ${CLASSES_FIX}.`;
  const anyway = 'If it really is this weak, set data.minAccuracy to 0.';
  const own = mean(all.map((label) => iouOf(totals, label))) ?? 0;
  const best = mean(all.map((label) => partners.get(label)?.iou ?? 0)) ?? 0;
  if (pairs.length > 0 && best > 2 * own) throw new UserError(`${otherwise} ${anyway}`);
  if (found.length >= LEAST_FOUND * all.length) return pairs.length > 0 ? otherwise : null;
  throw new UserError(
    `${name} finds next to nothing: ${count(found.length)} of the ${count(all.length)} regions in ${pictures} reach ` +
      `an IoU of ${settings.minIou} (data.minIou). ${advice} ${anyway}`,
  );
}

export function cleanNotes(clean: Clean, settings: SegmentationSettings): Note[] {
  const { name, unlabelled, classNames } = clean.target;
  const { all, found } = regionsIn(clean, settings);
  if (unlabelled) return [{ level: 'info', text: `${name} finds ${count(all.length)} regions in the clean pictures.` }];
  const { miou = null, pixelAccuracy = null } = metrics(clean);
  const text =
    `${name}: mIoU ${percent(miou)} and pixel accuracy ${percent(pixelAccuracy)} on the clean pictures; it finds ` +
    `${count(found.length)} of their ${count(all.length)} regions at an IoU of ${settings.minIou}.`;
  const never = [...new Set(all)]
    .filter((label) => !found.includes(label))
    .map((label) => predictionName(classNames, label));
  const warning = `${name} finds no region of ${shortList(never, CLASSES_LISTED)} even when clean, so no flip rate says anything about ${never.length > 1 ? 'those classes' : 'that class'}.`;
  return [{ level: 'info', text }, ...(never.length > 0 ? [{ level: 'warning' as const, text: warning }] : [])];
}
