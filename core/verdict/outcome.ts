import { isMeasured } from '../recipes/gate.js';
import { Z_95, Z_POWER } from '../statistics/algebra.js';
import { type Rate, rate } from '../statistics/index.js';

export const OUTCOMES = ['pass', 'fail', 'inconclusive'] as const;
export type Outcome = (typeof OUTCOMES)[number];

export interface Decision {
  outcome: Outcome;
  /**
   * For an inconclusive one: the `total` at which the rate, if it is what it seems, would be settled four times in
   * five. Null where more samples would not help.
   */
  samplesNeeded: number | null;
}

export interface FlipEvidence {
  /** Valid flips over all the samples that are right when clean. It is a lower bound, and so it can only fail a check. */
  flips: Rate | null;
  /** The share of the changes that were valid. */
  valid: Pick<Rate, 'value'> | null;
  /** The rate in which no rejected change counts as a pass. Default: the flips over the valid changes alone. */
  strict?: Rate | null;
}

/** As a share of the limit. */
const LEAST_EXPECTED = 0.2;

const effectiveOf = ({ effective, total }: Rate): number => effective ?? total;

function samplesToSettle(counted: Rate, limit: number): number | null {
  const deviation = (share: number): number => Math.sqrt(share * (1 - share));
  // No flip in a few samples does not mean that there will be none in many.
  const expected = Math.max(counted.value, limit * LEAST_EXPECTED);
  const independent = ((Z_95 * deviation(limit) + Z_POWER * deviation(expected)) / (limit - expected)) ** 2;
  if (!Number.isFinite(independent)) return null;
  return Math.max(counted.total + 1, Math.ceil((independent * counted.total) / effectiveOf(counted)));
}

function overValid(flips: Rate, valid: number): Rate | null {
  if (valid === 1) return flips;
  const total = Math.max(flips.count, Math.round(flips.total * valid));
  const effective = (effectiveOf(flips) * total) / flips.total;
  const interval = total > 0 && rate((effective * flips.count) / total, effective);
  return interval ? { ...interval, count: flips.count, total, effective } : null;
}

/** A flip rate passes if its whole 95% interval is within the limit, and fails if the whole interval is past it. */
export function judgeRate({ flips, valid, strict }: FlipEvidence, limit: number): Decision {
  if (flips && flips.low > limit) return { outcome: 'fail', samplesNeeded: null };
  const upper = flips && valid && isMeasured(valid) && (strict ?? overValid(flips, valid.value));
  if (!upper) return { outcome: 'inconclusive', samplesNeeded: null };
  if (upper.high <= limit) return { outcome: 'pass', samplesNeeded: null };
  if (flips.value > limit) return { outcome: 'inconclusive', samplesNeeded: samplesToSettle(flips, limit) };
  // With the limit between the two rates, it is the gate that leaves the question open.
  const needed = upper.value < limit ? samplesToSettle(upper, limit) : null;
  return { outcome: 'inconclusive', samplesNeeded: needed && Math.ceil((needed * flips.total) / upper.total) };
}

/** One failure fails them all, and it takes all to pass. Nothing at all proves nothing. */
export function overallOutcome(outcomes: Outcome[]): Outcome {
  if (outcomes.includes('fail')) return 'fail';
  return outcomes.length > 0 && outcomes.every((outcome) => outcome === 'pass') ? 'pass' : 'inconclusive';
}
