// Average precision as COCO's evaluation defines it for boxes.
import type { ObjectSize } from '../../core/samples/parts.js';
import { groupBy, range, sum } from '../../core/util/arrays.js';
import { type Detection, iou, LABEL, SCORE, shareInside } from './boxes.js';
import { type Objects, pixelsOf, SIZE_RANGES, type TrueObject } from './truth.js';

export type Picture = Pick<Objects, 'size' | 'objects'> & { detections: Detection[] };

/** 0.5 to 0.95, in the very floats that NumPy's `linspace` gives. */
export const IOU_THRESHOLDS = range(10).map((i) => (i === 9 ? 0.95 : 0.5 + i * ((0.95 - 0.5) / 9)));
const RECALLS = range(101).map((i) => i * 0.01);
const MOST_PER_CLASS = 100;

const [FALSE, TRUE, IGNORED] = [0, 1, 2];

interface Ranked {
  score: number;
  /** For each threshold. */
  outcomes: number[];
}

/** `picture` has one class. */
function matched({ size, objects, detections }: Picture, isCounted: (area: number) => boolean): Ranked[] {
  const counts = ({ area, leftOut }: TrueObject): boolean => !leftOut && isCounted(area);
  const sorted = [...objects.filter(counts), ...objects.filter((object) => !counts(object))];
  const taken = IOU_THRESHOLDS.map(() => new Set<TrueObject>());
  return detections.slice(0, MOST_PER_CLASS).map((detection) => {
    const overlaps = sorted.map(({ box, leftOut }) => (leftOut ? shareInside : iou)(detection, box));
    const outcomes = IOU_THRESHOLDS.map((threshold, level) => {
      let [best, most]: [TrueObject | undefined, number] = [undefined, threshold];
      for (const [place, object] of sorted.entries()) {
        if (best && counts(best) && !counts(object)) break;
        if (overlaps[place] >= most && (object.leftOut || !taken[level].has(object)))
          [best, most] = [object, overlaps[place]];
      }
      if (!best) return isCounted(pixelsOf(detection, size)) ? FALSE : IGNORED;
      taken[level].add(best);
      return counts(best) ? TRUE : IGNORED;
    });
    return { score: detection[SCORE], outcomes };
  });
}

/** The mean, over 101 recalls, of the best precision at that recall or beyond. */
function areaUnder(outcomes: number[], objects: number): number {
  // The precision can only peak at a true detection.
  const precisions: number[] = [];
  for (const [place, outcome] of outcomes.filter((each) => each !== IGNORED).entries())
    if (outcome === TRUE) precisions.push((precisions.length + 1) / (place + 1));
  for (let i = precisions.length - 2; i >= 0; i--) precisions[i] = Math.max(precisions[i], precisions[i + 1]);
  let found = 0;
  const reached = RECALLS.map((recall) => {
    while (found < precisions.length && (found + 1) / objects < recall) found++;
    return precisions[found] ?? 0;
  });
  return sum(reached) / RECALLS.length;
}

export function byClass(pictures: Picture[]): Map<number, Picture[]> {
  const entries = pictures.flatMap(({ size, objects, detections }) => {
    const [truths, answers] = [groupBy(objects, ({ label }) => label), groupBy(detections, (each) => each[LABEL])];
    return [...new Set([...truths.keys(), ...answers.keys()])].map((label) => ({
      label,
      size,
      objects: truths.get(label) ?? [],
      detections: answers.get(label) ?? [],
    }));
  });
  return groupBy(entries, ({ label }) => label);
}

/** Of one class, for each of the `IOU_THRESHOLDS`. Null where it has no object, or none of that size. */
export function averagePrecisions(pictures: Picture[], size?: ObjectSize): number[] | null {
  const [least, most] = size ? SIZE_RANGES[size] : [0, Infinity];
  const isCounted = (area: number): boolean => area >= least && area <= most;
  const objects = pictures.flatMap((each) => each.objects).filter(({ area, leftOut }) => !leftOut && isCounted(area));
  if (objects.length === 0) return null;
  const bestFirst = pictures.flatMap((picture) => matched(picture, isCounted)).sort((a, b) => b.score - a.score);
  return IOU_THRESHOLDS.map((_, level) =>
    areaUnder(
      bestFirst.map(({ outcomes }) => outcomes[level]),
      objects.length,
    ),
  );
}
