import type { Recipe } from '../recipes/recipe.js';
import { figuresOf, flipsOf, type Outcomes, robustPasses } from '../samples/outcomes.js';
import { type Baseline, canFlip } from '../samples/target.js';
import { type Rate, rateOf } from '../statistics/index.js';
import { ranked } from '../util/arrays.js';

/** What one recipe did to one model on the held-out samples. */
export interface Case {
  id: string;
  recipe: Recipe;
  description: string;
  outcomes: Outcomes;
}

export function flipRateIn({ outcomes }: Pick<Case, 'outcomes'>, baseline: Baseline): number {
  return figuresOf(outcomes, baseline).flips?.value ?? 0;
}

/** Taking the highest of several noisy rates errs on the safe side. Of equal ones, the earlier stands. */
export function worstOf<T extends Pick<Case, 'outcomes'>>(cases: T[], baseline: Baseline): T | undefined {
  return ranked(cases, (each) => flipRateIn(each, baseline))[0];
}

export function flippedSamples(outcomes: Outcomes, baseline: Baseline): number[] {
  const { hits } = flipsOf(outcomes, baseline);
  return outcomes.samples.filter((_, i) => hits[i] > 0);
}

export function robustShare(all: Outcomes[], baseline: Baseline, samples: number[]): Rate | null {
  return rateOf(robustPasses(all, baseline, samples));
}

/** The samples that could have flipped, and whose change the fidelity gate turned away. */
export function gatedOut({ samples, fidelities, predictions }: Outcomes, baseline: Baseline): number[] {
  return samples.filter(
    (sample, i) => predictions[i] === null && (fidelities[i] ?? 0) > 0 && canFlip(baseline, sample),
  );
}
