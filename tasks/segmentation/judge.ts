import type { Part } from '../../core/samples/parts.js';
import { mean } from '../../core/statistics/index.js';
import { ranked } from '../../core/util/arrays.js';
import { gradeOfParts, softlyBelow } from '../parts.js';
import type { Judgement } from '../task.js';
import { type Confusion, confusionOf, iouOf, occurring, type Scored, type Totals, totalsOf } from './confusion.js';
import { type Mask, NO_CLASS } from './mask.js';
import type { SegmentationSettings } from './settings.js';
import { classesOf, maskOf, type Regions, truthOf } from './truth.js';

type Thresholds = Pick<SegmentationSettings, 'minIou' | 'minArea' | 'background'>;

const latest = new WeakMap<Mask, { truth: Regions; confusion: Confusion }>();

/** An answer is judged and then stored, against the same truth, so its pixels are counted once. */
export function confusionWith(answer: Mask, truth: Regions): Confusion {
  const known = latest.get(answer);
  if (known?.truth === truth) return known.confusion;
  const confusion = confusionOf(maskOf(truth), answer);
  latest.set(answer, { truth, confusion });
  return confusion;
}

/** An answer without a truth. Its specks come and go with any change, so they are no regions. */
export function scoredAlone(answer: Mask, { minArea }: Thresholds): Scored {
  const confusion = confusionOf(answer, answer).filter(([label]) => label !== NO_CLASS);
  const { all } = totalsOf(confusion);
  const leftOut = confusion.filter(([, , pixels]) => pixels < minArea * all).map(([label]) => label);
  return { confusion, mask: { ...truthOf(answer), leftOut } };
}

/** The classes that the model paints, and that neither the picture nor a false alarm of the clean one has. */
function strayClasses(totals: Totals, truth: Regions, { background }: Thresholds): number[] {
  return occurring(totals.predicted).filter(
    (label) => label !== background && !truth.labels.includes(label) && !truth.alarms?.includes(label),
  );
}

export function judge(confusion: Confusion, truth: Regions, thresholds: Thresholds): Required<Judgement> {
  const { minIou, minArea, background } = thresholds;
  const totals = totalsOf(confusion);
  const shareOf = (label: number): number => totals.predicted[label] / totals.all;
  const strays = new Set(strayClasses(totals, truth, thresholds).filter((label) => shareOf(label) >= minArea / 4));
  const losses: number[] = [];
  let isLost = false;
  const regions = classesOf(truth)
    .filter((label) => label !== background)
    .map((label): Part => {
      if (truth.leftOut?.includes(label) || totals.inTruth[label] === 0) return { label, passed: null };
      const iou = iouOf(totals, label);
      const canBeLost = truth.found?.includes(label) ?? true;
      if (canBeLost) losses.push(softlyBelow(iou, minIou));
      if (iou >= minIou) return { label, passed: true };
      isLost ||= canBeLost;
      if (!truth.found || !canBeLost) return { label, passed: false };
      const own = confusion.filter(([each]) => each === label);
      const [[, takenFor, pixels]] = ranked(own, ([, , times]) => times);
      // A region that a change has given another class is one failure and not two.
      if (pixels > totals.predicted[takenFor] / 2) strays.delete(takenFor);
      return { label, passed: false, ...(takenFor !== background && takenFor !== NO_CLASS && { takenFor }) };
    });
  const alarms = [...strays].filter((label) => shareOf(label) >= minArea);
  return {
    passed: !isLost && alarms.length === 0,
    ...gradeOfParts(
      losses,
      [...strays].map((label) => 1 - softlyBelow(shareOf(label), minArea)),
    ),
    parts: [...regions, ...alarms.map((label): Part => ({ label, passed: false, isFalseAlarm: true }))],
  };
}

export function expectation(truth: Regions, { confusion }: Scored, thresholds: Thresholds): Regions {
  const { parts } = judge(confusion, truth, thresholds);
  const labelsOf = (some: Part[]): number[] => some.map(({ label }) => label as number);
  return {
    ...truth,
    found: labelsOf(parts.filter(({ passed }) => passed)),
    alarms: labelsOf(parts.filter(({ isFalseAlarm }) => isFalseAlarm)),
  };
}

/**
 * The mean IoU of a picture's classes, true or painted. The background is not known yet, so class 0 is left out: an
 * empty answer must earn nothing.
 */
export function merit({ confusion }: Scored, { minArea }: Thresholds): number {
  const totals = totalsOf(confusion);
  const { all, inTruth, predicted } = totals;
  const classes = occurring(
    inTruth.map((pixels, label) => Number(Math.max(pixels, predicted[label]) >= minArea * all)),
  );
  return mean(classes.filter((label) => label !== 0).map((label) => iouOf(totals, label))) ?? 0;
}
