import type { HardenConfig } from '../../core/config/schema.js';
import type { Feeds } from '../../core/samples/target.js';
import { mean } from '../../core/statistics/index.js';
import type { LossFields } from '../task.js';
import { allowedError, type Tolerance } from './tolerance.js';

/** Of the batch's mean tolerance. A relative one is nothing for a true value of 0, which would then rule the loss. */
const LEAST_SHARE = 0.1;

export function huberLoss({ distillation = 1 }: HardenConfig): LossFields {
  return { loss: 'log-huber', distillation };
}

/** Each true value with its tolerance, which is the unit of its error. */
export function valueArrays(truths: number[], tolerance: Tolerance): Feeds {
  const allowed = truths.map((truth) => allowedError(tolerance, truth));
  const least = LEAST_SHARE * (mean(allowed) || 1);
  const data = Float32Array.from(truths.flatMap((truth, i) => [truth, Math.max(allowed[i], least)]));
  return { targets: { data, shape: [truths.length, 2] } };
}
