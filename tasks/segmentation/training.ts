import type { HardenConfig } from '../../core/config/schema.js';
import type { Placement } from '../../core/samples/geometry.js';
import type { Feeds, Target } from '../../core/samples/target.js';
import type { LossFields } from '../task.js';
import { IGNORED } from './mask.js';
import type { SegmentationSettings } from './settings.js';
import { maskOf, type Regions } from './truth.js';

/** Pictures are large, so batches are small, and so noisy that a classifier's rate would undo the model. */
export const HARDEN_DEFAULTS: Partial<HardenConfig> = {
  controls: ['random', 'worst-of-k'],
  epochsPerRound: 2,
  batchSize: 8,
  changedShare: 0.75,
  learningRate: 0.0002,
};

export function pixelLoss(
  { distillation = 1 }: HardenConfig,
  { classNames }: Target,
  { asBackground = [] }: SegmentationSettings,
): LossFields {
  return { loss: 'pixel-cross-entropy', classes: classNames.length, unlabelledClasses: asBackground, distillation };
}

/** For each of the input's columns or rows, the mask's under its centre. -1 in the padding. */
function sourcesOf({ input, frame }: Placement, axis: 0 | 1, side: number): Int32Array {
  return Int32Array.from({ length: input[axis] }, (_, at) => {
    const share = (at + 0.5 - frame[axis]) / frame[axis + 2];
    return share >= 0 && share < 1 ? Math.floor(share * side) : -1;
  });
}

/** Each mask is resized, cropped or padded as its picture is on the way into the model. */
export function maskArrays(truths: Regions[], given: (Placement | undefined)[]): Feeds {
  const placements = given as Placement[];
  const [width, height] = placements[0].input;
  const data = new Uint8Array(truths.length * width * height).fill(IGNORED);
  for (const [i, truth] of truths.entries()) {
    const mask = maskOf(truth);
    const [columns, rows] = [sourcesOf(placements[i], 0, mask.width), sourcesOf(placements[i], 1, mask.height)];
    for (let y = 0, at = i * width * height; y < height; y++)
      for (let x = 0; x < width; x++, at++)
        if (rows[y] >= 0 && columns[x] >= 0) data[at] = mask.classes[rows[y] * mask.width + columns[x]];
  }
  return { masks: { data, shape: [truths.length, height, width] } };
}
