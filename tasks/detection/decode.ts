import type { Placement } from '../../core/samples/geometry.js';
import type { Tensors } from '../task.js';
import { areaOf, clipped, type Detection, iou, LABEL, SCORE } from './boxes.js';
import { decodedCandidates } from './decoder.js';
import { type Candidates, candidatesIn } from './formats.js';
import type { DetectionSettings } from './settings.js';
import type { Detections } from './truth.js';

/** As in the usual protocol for mAP: the best so many of those above this score. More are kept if they are confident. */
const [LEAST_SCORE, USUAL_DETECTIONS] = [0.01, 100];
const MOST_DETECTIONS = 1000;
/** A model that is fed wrongly may score every box. */
const MOST_CANDIDATES = 10_000;
const SCORE_STEPS = 1e5;

export function candidatesOf({ tensors, placement, decoder }: Tensors, settings: DetectionSettings): Candidates {
  const leastScore = Math.min(LEAST_SCORE, settings.confidence / 2);
  const { input } = placement as Placement;
  if (decoder) return decodedCandidates(decoder, tensors, input, leastScore);
  return candidatesIn(tensors, { ...settings, leastScore, input });
}

/** Suppresses overlapping boxes within each class, and places the rest in the sample. */
export function decode(output: Tensors, settings: DetectionSettings): Detections {
  const { sample: size, frame } = output.placement as Placement;
  const { detections: candidates, needsSuppression } = candidatesOf(output, settings);
  const scored = settings.classes && new Set(settings.classes);
  const bestFirst = candidates.filter((each) => !scored || scored.has(each[LABEL])).sort((a, b) => b[SCORE] - a[SCORE]);
  const kept: Detection[] = [];
  for (const candidate of bestFirst.slice(0, MOST_CANDIDATES)) {
    if (kept.length >= (candidate[SCORE] < settings.confidence ? USUAL_DETECTIONS : MOST_DETECTIONS)) break;
    const repeats = (other: Detection): boolean =>
      other[LABEL] === candidate[LABEL] && iou(other, candidate) > settings.nmsIou;
    if (!needsSuppression || !kept.some(repeats)) kept.push(candidate);
  }
  const detections = kept.map((each): Detection => {
    const box = clipped(each.slice(0, 4).map((edge, i) => (edge - frame[i % 2]) / frame[2 + (i % 2)]));
    return [...box, Math.round(each[SCORE] * SCORE_STEPS) / SCORE_STEPS, each[LABEL]];
  });
  // A box in the padding is no detection in the picture.
  return { size, detections: detections.filter((each) => areaOf(each) > 0) };
}
