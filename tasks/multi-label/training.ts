import type { HardenConfig } from '../../core/config/schema.js';
import type { Feeds } from '../../core/samples/target.js';
import { DISTILLATION } from '../cross-entropy.js';
import type { LossFields } from '../task.js';
import type { LabelSet } from './judge.js';
import type { MultiLabelSettings } from './settings.js';

const UNKNOWN = -1;

export function sigmoidLoss({ distillation = DISTILLATION }: HardenConfig): LossFields {
  return { loss: 'binary-cross-entropy', distillation };
}

/** A row of 0s and 1s for each sample. A label that the data says nothing of must not be taught as absent. */
export function labelSetArrays(truths: LabelSet[], { outputs = 0, unjudged = [] }: MultiLabelSettings): Feeds {
  const data = new Float32Array(truths.length * outputs);
  for (const [sample, { labels }] of truths.entries()) {
    for (const label of unjudged) data[sample * outputs + label] = UNKNOWN;
    for (const label of labels) data[sample * outputs + label] = 1;
  }
  return { targets: { data, shape: [truths.length, outputs] } };
}
