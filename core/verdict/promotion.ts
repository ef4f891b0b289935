import { keepsAccuracy } from '../run/hardening.js';
import type { Estimate } from '../statistics/index.js';
import { hundredths, points } from '../util/format.js';

export interface CandidateFigures {
  /** The candidate's fresh flip rate less the champion's, on the search split. */
  flipDifference: Estimate | null;
  /** Clean accuracy lost since the user's own model, so that small nightly losses cannot add up unseen. */
  cleanDrop: number;
  maxCleanDrop: number;
}

/** A candidate replaces the champion only if it is tougher beyond noise and has kept its clean accuracy. */
export function judgeCandidate({ flipDifference, cleanDrop, maxCleanDrop }: CandidateFigures): {
  passes: boolean;
  reason: string;
} {
  if (!keepsAccuracy(cleanDrop, maxCleanDrop)) {
    return {
      passes: false,
      reason: `Clean accuracy would be ${points(cleanDrop)} below the first model's, and harden.maxCleanDrop allows ${points(maxCleanDrop)}.`,
    };
  }
  if (!flipDifference)
    return { passes: false, reason: 'The fresh searches found nothing to compare the two models on.' };
  const { value, low, high } = flipDifference;
  const move = value === 0 ? 'did not change' : `${value > 0 ? 'rose' : 'fell'} by ${points(value)}`;
  const change = `${move} (95% interval of the change: ${hundredths(low)} to ${hundredths(high)})`;
  if (high < 0)
    return { passes: true, reason: `The fresh flip rate ${change} on the search split, and clean accuracy was kept.` };
  return {
    passes: false,
    reason: `The fresh flip rate ${change} on the search split, and a promotion needs the whole interval below zero.`,
  };
}
