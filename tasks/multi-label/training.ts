import type { HardenConfig } from '../../core/config/schema.js';
import type { Feeds } from '../../core/samples/target.js';
import type { LossFields } from '../task.js';
import type { LabelSet } from './judge.js';

export function loss({ distillation = 0 }: HardenConfig): LossFields {
  return { loss: 'binary-cross-entropy', distillation };
}

/** A row of 0s and 1s for each sample. */
export function truthArrays(truths: LabelSet[], outputs: number): Feeds {
  const data = new Float32Array(truths.length * outputs);
  for (const [sample, { labels }] of truths.entries()) for (const label of labels) data[sample * outputs + label] = 1;
  return { labels: { data, shape: [truths.length, outputs] } };
}
