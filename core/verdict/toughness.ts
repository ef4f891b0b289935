import type { Comparison } from '../result/schema.js';
import { flipsOf, type Outcomes, robustPasses } from '../samples/outcomes.js';
import { type Baseline, cleanPasses } from '../samples/target.js';
import { bootstrapRatioDifference, type Estimate } from '../statistics/index.js';
import { worstOf } from './cases.js';

/** One model less another, on the same samples and under the same challenges. */
export interface Differences {
  robustAccuracy: Estimate | null;
  freshFlipRate: Estimate | null;
  cleanAccuracy: Estimate | null;
}

export interface UnderChallenges {
  baseline: Baseline;
  outcomes: Outcomes[];
}

/** Losing more clean accuracy than this is no gain, whatever harden.maxCleanDrop let through. */
const SERIOUS_CLEAN_LOSS = 0.05;

export function cleanDifference(models: { baseline: Baseline }[], samples: number[], seed: number): Estimate | null {
  const [ours, theirs] = models.map(({ baseline }) => cleanPasses(baseline, samples));
  return bootstrapRatioDifference(ours, theirs, seed);
}

export function robustDifference(models: UnderChallenges[], samples: number[], seed: number): Estimate | null {
  if (models.some(({ outcomes }) => outcomes.length === 0)) return null;
  const [ours, theirs] = models.map(({ baseline, outcomes }) => robustPasses(outcomes, baseline, samples));
  return bootstrapRatioDifference(ours, theirs, seed);
}

/** The first model less the second. */
export function differencesOf(models: UnderChallenges[], samples: number[], seed: number): Differences {
  const [ours, theirs] = models.map(({ baseline, outcomes }) => {
    const worst = worstOf(
      outcomes.map((each) => ({ outcomes: each })),
      baseline,
    );
    return worst && flipsOf(worst.outcomes, baseline);
  });
  return {
    robustAccuracy: robustDifference(models, samples, seed),
    freshFlipRate: ours && theirs ? bootstrapRatioDifference(ours, theirs, seed) : null,
    cleanAccuracy: cleanDifference(models, samples, seed),
  };
}

/**
 * The one judgement of the terminal, the report and the nightly gate. A model is tougher if one of the two figures is
 * better beyond noise and the other does not lean the wrong way. It is worse if either is worse beyond noise.
 */
export function toughnessOf({ robustAccuracy, freshFlipRate, cleanAccuracy }: Differences): Comparison['outcome'] {
  const fewerFlips = freshFlipRate && {
    value: -freshFlipRate.value,
    low: -freshFlipRate.high,
    high: -freshFlipRate.low,
  };
  const gains = [robustAccuracy, fewerFlips].filter((gain) => gain !== null);
  if (gains.some(({ high }) => high < 0) || (cleanAccuracy && cleanAccuracy.high < -SERIOUS_CLEAN_LOSS)) return 'worse';
  const isTougher = gains.some(({ low }) => low > 0) && gains.every(({ value }) => value >= 0);
  return isTougher ? 'tougher' : 'not tougher beyond noise';
}
