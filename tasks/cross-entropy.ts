// The losses of a softmax over several scores: of a sample's classes, or of a list's documents.
import { z } from 'zod';
import type { HardenConfig } from '../core/config/schema.js';
import type { Feeds } from '../core/samples/target.js';
import type { LossFields } from './task.js';

/** Distillation keeps clean accuracy, but at this weight it would drown any loss but cross-entropy. */
export const DISTILLATION = 10;

/** Keys of `harden`. */
export const lossOptions = z.object({
  loss: z.enum(['cross-entropy', 'fragility', 'piat-kl', 'piat-listnet', 'piat-listmle']).default('cross-entropy'),
  /** Under PIAT, the weight of the clean samples' loss. */
  naturalShare: z.number().min(0).max(1).default(0.5),
});

export function softmaxLoss(harden: HardenConfig): LossFields {
  const { loss, naturalShare } = lossOptions.parse(harden);
  const { distillation = loss === 'cross-entropy' ? DISTILLATION : 0 } = harden;
  return { loss, naturalShare, distillation };
}

/** With more samples than this, the logits alone keep about as much of what the model knew. */
const FEW_SAMPLES = 5000;
const FEATURES_TO_LOGITS = 50;

/** The weight of agreeing with the teacher's last feature map. */
export function featureDistillation({ loss, distillation }: LossFields, trainSamples: number): number {
  return loss === 'cross-entropy' && trainSamples < FEW_SAMPLES ? FEATURES_TO_LOGITS * distillation : 0;
}

/** For each sample, the place of the score that should win. */
export function labelArrays(labels: number[]): Feeds {
  return { labels: { data: BigInt64Array.from(labels, BigInt), shape: [labels.length] } };
}
