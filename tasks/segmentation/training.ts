import type { Feeds } from '../../core/samples/target.js';
import type { LossFields } from '../task.js';
import { resizedMask } from './mask.js';
import { maskOf, type Regions } from './truth.js';

export const loss = (): LossFields => ({ distillation: 1 });

/** The masks in their samples' frames, at the size of the first. */
export function truthArrays(truths: Regions[]): Feeds {
  const [width, height] = truths[0].size;
  const data = new Uint8Array(truths.length * width * height);
  for (const [i, truth] of truths.entries())
    data.set(resizedMask(maskOf(truth), [width, height]).classes, i * width * height);
  return { masks: { data, shape: [truths.length, height, width] } };
}
