import { keepsAccuracy } from '../hardening/rounds.js';
import { differenceWithInterval, points } from '../util/format.js';
import { type Differences, toughnessOf } from './toughness.js';

export interface CandidateFigures {
  /** The candidate less the champion, on the search split. */
  differences: Differences;
  /** Clean accuracy lost since the user's own model, so that small nightly losses cannot add up unseen. */
  cleanDrop: number;
  maxCleanDrop: number;
}

/** A candidate replaces the champion only if it is tougher and has kept its clean accuracy. */
export function judgeCandidate({ differences, cleanDrop, maxCleanDrop }: CandidateFigures): {
  passes: boolean;
  reason: string;
} {
  if (!keepsAccuracy(cleanDrop, maxCleanDrop)) {
    return {
      passes: false,
      reason: `Clean accuracy would be ${points(cleanDrop)} below the first model's, and harden.maxCleanDrop allows ${points(maxCleanDrop)}.`,
    };
  }
  const { robustAccuracy, freshFlipRate } = differences;
  if (!freshFlipRate) return { passes: false, reason: 'The searches found nothing to compare the two models on.' };
  const toughness = toughnessOf(differences);
  return {
    passes: toughness === 'tougher',
    reason:
      `On the search split the candidate is ${toughness}: robust accuracy moved by ${differenceWithInterval(robustAccuracy)} ` +
      `points, and the worst flip rate by ${differenceWithInterval(freshFlipRate)}.`,
  };
}
