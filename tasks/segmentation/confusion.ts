import { range } from '../../core/util/arrays.js';
import { IGNORED, type Mask, MOST_CLASSES, resizedMask } from './mask.js';
import type { Regions } from './truth.js';

/** The cells of a confusion matrix that are not 0. */
export type Confusion = [truth: number, predicted: number, pixels: number][];

/** A prediction. */
export interface Scored {
  confusion: Confusion;
  /** Only in the clean pass of unlabelled data: the answer itself, whose confusion is with itself. */
  mask?: Regions;
  /** Only until the settings say so: what the output's values look like. */
  scores?: string;
}

function cellsOf(pixels: Map<number, number>): Confusion {
  return [...pixels].sort(([a], [b]) => a - b).map(([cell, times]) => [cell >> 8, cell & 255, times]);
}

/** Over the pixels that neither mask ignores. */
export function confusionOf(truth: Mask, answer: Mask): Confusion {
  const expected = truth.classes;
  const predicted = resizedMask(answer, [truth.width, truth.height]).classes;
  const pixels = new Map<number, number>();
  for (let start = 0, end = 1; start < expected.length; start = end++) {
    const label = expected[start];
    const given = predicted[start];
    while (end < expected.length && expected[end] === label && predicted[end] === given) end++;
    const cell = (label << 8) | given;
    if (label !== IGNORED && given !== IGNORED) pixels.set(cell, (pixels.get(cell) ?? 0) + end - start);
  }
  return cellsOf(pixels);
}

/** One matrix over all the pictures. */
export function pooled(predictions: Scored[]): Confusion {
  const pixels = new Map<number, number>();
  for (const { confusion } of predictions) {
    for (const [truth, predicted, times] of confusion) {
      const cell = (truth << 8) | predicted;
      pixels.set(cell, (pixels.get(cell) ?? 0) + times);
    }
  }
  return cellsOf(pixels);
}

/** Pixels, by class. */
export interface Totals {
  all: number;
  inTruth: Float64Array;
  predicted: Float64Array;
  right: Float64Array;
}

export function totalsOf(confusion: Confusion): Totals {
  const [inTruth, predicted, right] = range(3).map(() => new Float64Array(256));
  let all = 0;
  for (const [label, given, pixels] of confusion) {
    all += pixels;
    inTruth[label] += pixels;
    predicted[given] += pixels;
    if (label === given) right[label] += pixels;
  }
  return { all, inTruth, predicted, right };
}

export function iouOf({ inTruth, predicted, right }: Totals, label: number): number {
  return right[label] && right[label] / (inTruth[label] + predicted[label] - right[label]);
}

/** The classes that have any of these pixels, in order. */
export const occurring = (pixels: Float64Array): number[] => range(MOST_CLASSES).filter((label) => pixels[label] > 0);
