import type { Size } from '../../core/samples/geometry.js';
import type { Feeds } from '../../core/samples/target.js';
import type { Decoder } from '../../core/samples/tensors.js';
import { UserError } from '../../core/util/errors.js';
import type { Detection } from './boxes.js';
import type { Candidates } from './formats.js';

const isList = (value: unknown): value is ArrayLike<unknown> => Array.isArray(value) || ArrayBuffer.isView(value);
const isIndex = (value: unknown): value is number => Number.isInteger(value) && (value as number) >= 0;

/** What a decoder module of the user's finds. It is checked by hand, since it may give thousands of boxes a picture. */
export function decodedCandidates(
  { path, decode }: Decoder,
  tensors: Feeds,
  [width, height]: Size,
  leastScore: number,
): Candidates {
  const wrong = (problem: string): UserError =>
    new UserError(`The decoder ${path} ${problem}. docs/reference/detection.md says what it has to return.`);
  const result = decode(tensors, { width, height, leastScore });
  if (result instanceof Promise) {
    result.catch(() => {});
    throw wrong('is async');
  }
  const { boxes, scores, labels, classes = 0 } = (result ?? {}) as Record<string, unknown>;
  if (!isList(boxes) || !isList(scores) || !isList(labels)) throw wrong('gave no lists "boxes", "scores" and "labels"');
  if (boxes.length !== scores.length || labels.length !== scores.length)
    throw wrong(`gave ${boxes.length} boxes, ${scores.length} scores and ${labels.length} labels`);
  if (!isIndex(classes)) throw wrong(`gave ${classes} as the number of classes`);
  const detections: Detection[] = [];
  for (let i = 0; i < scores.length; i++) {
    const [box, score] = [boxes[i], scores[i]];
    const label = typeof labels[i] === 'bigint' ? Number(labels[i]) : labels[i];
    if (typeof score !== 'number' || score < 0 || score > 1) throw wrong(`gave the score ${score}, outside 0 to 1`);
    if (!(score > leastScore)) continue;
    if (!isIndex(label) || (classes > 0 && label >= classes)) throw wrong(`gave the label ${label}, no class's number`);
    const edges = isList(box) ? (Array.from(box) as number[]) : [];
    if (edges.length !== 4 || edges.some((edge) => typeof edge !== 'number' || Number.isNaN(edge)))
      throw wrong(`gave the box [${String(box).slice(0, 100)}], which is not four numbers`);
    detections.push([edges[0], edges[1], edges[2], edges[3], score, label]);
  }
  return { detections, classes, needsSuppression: true };
}
