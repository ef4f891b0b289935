import type { Comparison } from '../result/schema.js';
import { flipsOf, type Outcomes } from '../samples/outcomes.js';
import { type Baseline, clustersOf, passesClean } from '../samples/target.js';
import { bootstrapMean, bootstrapRatioDifference, type Estimate } from '../statistics/index.js';
import { robustSamples, worstOf } from './cases.js';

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

function paired(models: UnderChallenges[], samples: number[], seed: number, passes: boolean[][]): Estimate | null {
  const differences = passes[0].map((ours, i) => Number(ours) - Number(passes[1][i]));
  return bootstrapMean(differences, seed, clustersOf(models[0].baseline, samples));
}

export function robustDifference(models: UnderChallenges[], samples: number[], seed: number): Estimate | null {
  if (models.some(({ outcomes }) => outcomes.length === 0)) return null;
  const passes = models.map(({ baseline, outcomes }) => robustSamples(outcomes, baseline, samples));
  return paired(models, samples, seed, passes);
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
  const clean = models.map(({ baseline }) => samples.map((sample) => passesClean(baseline, sample)));
  return {
    robustAccuracy: robustDifference(models, samples, seed),
    freshFlipRate: ours && theirs ? bootstrapRatioDifference(ours, theirs, seed) : null,
    cleanAccuracy: paired(models, samples, seed, clean),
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
