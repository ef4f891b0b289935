import type { HardenConfig } from '../../core/config/schema.js';
import type { Feeds } from '../../core/samples/target.js';
import type { LossFields } from '../task.js';

export function loss({ distillation = 0 }: HardenConfig): LossFields {
  return { loss: 'squared-error', distillation };
}

export function truthArrays(truths: number[]): Feeds {
  return { values: { data: Float32Array.from(truths), shape: [truths.length, 1] } };
}
