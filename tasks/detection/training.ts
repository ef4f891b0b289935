import type { HardenConfig } from '../../core/config/schema.js';
import type { LossFields } from '../task.js';
import type { DetectionSettings } from './settings.js';

/** Pictures are large, so batches are small, and so noisy that a classifier's rate would undo the model. */
export const HARDEN_DEFAULTS: Partial<HardenConfig> = {
  controls: ['random', 'worst-of-k'],
  epochsPerRound: 2,
  batchSize: 8,
  changedShare: 0.75,
  learningRate: 0.00005,
};

/** The teacher's raw head is all that a detector is held to, so its weight is no setting. */
export function headLoss({ confidence }: DetectionSettings): LossFields {
  return { loss: 'detection-head', confidence, distillation: 1 };
}
