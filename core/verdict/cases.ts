import type { Recipe } from '../recipes/recipe.js';
import { figuresOf, flipsOf, type Outcomes } from '../samples/outcomes.js';
import { type Baseline, clustersOf, passesClean } from '../samples/target.js';
import { type Rate, shareOf } from '../statistics/index.js';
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
  return outcomes.samples.filter((_, i) => hits[i] === 1);
}

/** For each of `samples`, whether it passes when clean and flips under none of the recipes. */
export function robustSamples(all: Outcomes[], baseline: Baseline, samples: number[]): boolean[] {
  const flipped = new Set(all.flatMap((outcomes) => flippedSamples(outcomes, baseline)));
  return samples.map((sample) => passesClean(baseline, sample) && !flipped.has(sample));
}

export function robustShare(all: Outcomes[], baseline: Baseline, samples: number[]): Rate | null {
  return shareOf(robustSamples(all, baseline, samples), clustersOf(baseline, samples));
}

/** The samples that could have flipped, and whose change the fidelity gate turned away. */
export function gatedOut({ samples, fidelities, predictions }: Outcomes, baseline: Baseline): number[] {
  return samples.filter(
    (sample, i) => predictions[i] === null && (fidelities[i] ?? 0) > 0 && passesClean(baseline, sample),
  );
}
