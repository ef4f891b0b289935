import type { Control, HardenConfig } from '../config/schema.js';
import { clamp } from '../util/arrays.js';

/** One way to train. `hardened` is the arm of the evolved recipes. */
export type Arm = 'hardened' | Control;

/** The k of the control `worst-of-k`. */
const WORST_OF = 3;
/** A backward pass costs about two forward ones. */
const PASSES_PER_TRAINED_SAMPLE = 3;
const LEAST_STEPS = 200;
const USUAL_EPOCHS = 2;
const MOST_EPOCHS = 25;

/** How often each changed sample is drawn. The model trains on the view that it does worst on. */
export function viewsOf(arm: Arm, { views }: HardenConfig): number {
  if (arm === 'static' || arm === 'standard') return 0;
  return arm === 'worst-of-k' ? Math.max(WORST_OF, views) : views;
}

/** Unless the epochs are stated, a small training set is passed more often: a dozen steps change little. */
export function stepsPerRound({ epochsPerRound, batchSize }: HardenConfig, trainSamples: number): number {
  const epochs = epochsPerRound ?? clamp((LEAST_STEPS * batchSize) / trainSamples, USUAL_EPOCHS, MOST_EPOCHS);
  return Math.max(1, Math.round((epochs * trainSamples) / batchSize));
}

/** An arm that picks among more views than the evolved one gets fewer steps, and so as many passes. */
export function stepsOf(arm: Arm, harden: HardenConfig, trainSamples: number, hasTeacher: boolean): number {
  const steps = stepsPerRound(harden, trainSamples);
  if (arm !== 'worst-of-k') return steps;
  const passes = (views: number): number =>
    PASSES_PER_TRAINED_SAMPLE + Number(hasTeacher) + (views > 1 ? views * harden.changedShare : 0);
  return Math.ceil((steps * passes(harden.views)) / passes(viewsOf(arm, harden)));
}
