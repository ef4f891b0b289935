import type { Part } from '../../core/samples/parts.js';
import type { Overlay } from '../../core/samples/shown.js';
import { sum } from '../../core/util/arrays.js';
import { gradeOfParts, softlyBelow } from '../parts.js';
import { predictionName } from '../scores.js';
import type { Judgement } from '../task.js';
import { type Detection, iou, isCentredIn, LABEL, SCORE, shareInside } from './boxes.js';
import type { DetectionSettings } from './settings.js';
import { boxOf, type Detections, type Objects, pixelsOf, sizeOf } from './truth.js';

type Thresholds = Pick<DetectionSettings, 'confidence' | 'minIou'>;

/** Two boxes with this overlap are about the same thing, though one may be too far off to find it. */
const SAME_THING = 0.3;

/** The place of the best overlap, if any reaches `least`. */
function bestOverlap<T>(others: T[], overlapOf: (other: T, place: number) => number, least: number): number {
  let [best, most] = [-1, least];
  for (const [place, other] of others.entries()) {
    const overlap = overlapOf(other, place);
    if (overlap >= most) [best, most] = [place, overlap];
  }
  return best;
}

interface Matching {
  /** For each true object. */
  finders: (Detection | undefined)[];
  /** Those that find nothing, lie in nothing that is left out or filled in, and repeat no false alarm of the clean picture. */
  alarms: Detection[];
}

/** Greedily by score, so the confident detections match alike whatever `leastScore` is. */
function match(
  { detections }: Detections,
  { objects, alarms = [], outline }: Objects,
  minIou: number,
  leastScore: number,
): Matching {
  const matching: Matching = { finders: objects.map(() => undefined), alarms: [] };
  const known = [...alarms];
  for (const detection of detections) {
    if (detection[SCORE] < leastScore) break;
    const isOwn = (label: number): boolean => label === detection[LABEL];
    const found = bestOverlap(
      objects,
      ({ box, label, leftOut }, place) =>
        isOwn(label) && !leftOut && !matching.finders[place] ? iou(box, detection) : 0,
      minIou,
    );
    if (found >= 0) {
      matching.finders[found] = detection;
      continue;
    }
    const isExcused = objects.some(
      ({ box, label, leftOut }) =>
        (leftOut === 'hidden' || (leftOut && isOwn(label))) && shareInside(detection, box) >= minIou,
    );
    if (isExcused || (outline && !isCentredIn(detection, outline))) continue;
    const repeated = bestOverlap(known, (box) => iou(box, detection), SAME_THING);
    if (repeated >= 0) known.splice(repeated, 1);
    else matching.alarms.push(detection);
  }
  return matching;
}

export function expectation(truth: Objects, clean: Detections, { confidence, minIou }: Thresholds): Objects {
  const { finders, alarms } = match(clean, truth, minIou, confidence);
  const objects = truth.objects.map((object, place) => ({ ...object, wasFound: finders[place] !== undefined }));
  return { ...truth, objects, alarms: alarms.map(boxOf) };
}

export function judge(answer: Detections, truth: Objects, { confidence, minIou }: Thresholds): Judgement {
  const { finders, alarms: possible } = match(answer, truth, minIou, confidence / 2);
  const alarms = possible.filter((each) => each[SCORE] >= confidence);
  const losses: number[] = [];
  let isLost = false;
  const objects = truth.objects.map(({ box, label, area, leftOut, wasFound }, place): Part => {
    const part = { label, size: sizeOf(area) };
    if (leftOut) return { ...part, passed: null };
    const score = finders[place]?.[SCORE] ?? 0;
    if (wasFound !== false) losses.push(softlyBelow(score, confidence));
    if (score >= confidence) return { ...part, passed: true };
    isLost ||= wasFound !== false;
    // An object that a change has given another class, or a misplaced box, is one failure and not two.
    const instead = wasFound ? bestOverlap(alarms, (alarm) => iou(alarm, box), SAME_THING) : -1;
    if (instead < 0) return { ...part, passed: false };
    const [alarm] = alarms.splice(instead, 1);
    possible.splice(possible.indexOf(alarm), 1);
    return { ...part, passed: false, takenFor: alarm[LABEL] };
  });
  const falseAlarms = alarms.map(
    (each): Part => ({
      passed: false,
      isFalseAlarm: true,
      label: each[LABEL],
      size: sizeOf(pixelsOf(each, truth.size)),
    }),
  );
  return {
    passed: !isLost && alarms.length === 0,
    ...gradeOfParts(
      losses,
      possible.map((each) => 1 - softlyBelow(each[SCORE], confidence)),
    ),
    parts: [...objects, ...falseAlarms],
  };
}

/** What the detections gain over none in the Brier score, which needs no threshold. */
export function merit(truth: Objects, prediction: Detections, minIou: number): number {
  const { finders, alarms } = match(prediction, truth, minIou, 0);
  const gains = finders.map((finder) => (finder ? 1 - (1 - finder[SCORE]) ** 2 : 0));
  return sum(gains) - sum(alarms.map((alarm) => alarm[SCORE] ** 2));
}

/** A change's picture has the true box of each lost object, and only its new false alarms. */
export function overlayOf(
  prediction: Detections,
  truth: Objects,
  { confidence, minIou }: Thresholds,
  classNames: string[],
): Overlay {
  const { finders, alarms } = match(prediction, truth, minIou, confidence);
  const captioned = (detection: Detection, kind: 'found' | 'false alarm') => ({
    box: boxOf(detection),
    text: `${predictionName(classNames, detection[LABEL])} ${detection[SCORE].toFixed(2)}`,
    kind,
  });
  const missed = truth.objects.flatMap(({ box, label, leftOut, wasFound }, place) => {
    if (finders[place]) return [];
    const isLost = wasFound && !leftOut;
    return [
      {
        box,
        text: isLost ? `lost: ${predictionName(classNames, label)}` : '',
        kind: isLost ? ('lost' as const) : ('left out' as const),
      },
    ];
  });
  return {
    boxes: [
      ...missed.filter(({ kind }) => kind !== 'lost'),
      ...finders.flatMap((finder) => (finder ? captioned(finder, 'found') : [])),
      ...alarms.map((alarm) => captioned(alarm, 'false alarm')),
      ...missed.filter(({ kind }) => kind === 'lost'),
    ],
  };
}
