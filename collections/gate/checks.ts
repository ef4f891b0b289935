import { type Estimate, rateOf } from '../../core/statistics/index.js';
import { UserError } from '../../core/util/errors.js';
import { count, differenceWithInterval, percent, percentWithInterval, points } from '../../core/util/format.js';
import { judgeRate, type Outcome, overallOutcome } from '../../core/verdict/outcome.js';
import { flipCounts } from '../replay/counts.js';
import { type ChallengeScores, type Check, challengeOf, type Difference, type ScoredModel } from '../replay/result.js';
import { flipsWithValidShare, notMeasured, wordsFor } from '../summary/figures.js';
import type { BaselineComparison, RateComparison } from './comparison.js';
import { bisect, withPower } from './difference.js';
import { holm } from './significance.js';

/** The chance that a model as good as its baseline fails any of the checks. */
const FALSE_ALARM_RATE = 0.05;
/** A figure that would need more than so many times the samples is too close to its limit to settle. */
const MOST_GROWTH = 10_000;

/** Where no gate was asked for, nothing stands in the way. */
export function outcomeOf(checks: Check[]): Outcome {
  return checks.length === 0 ? 'pass' : overallOutcome(checks.map(({ outcome }) => outcome));
}

type Judged = Pick<Check, 'outcome' | 'samplesNeeded' | 'pValue'> & { verdict: string };

/** `finding` gives the figures. A rate that is not measured is a lower bound, so it can fail a check and never pass one. */
function checkOf(gate: Check['gate'], challenge: ChallengeScores | null, finding: string, judged: Judged): Check {
  const isBound = challenge?.measured === false && judged.outcome !== 'fail';
  const { verdict, ...rest } = isBound ? { outcome: 'inconclusive' as const, verdict: notMeasured(challenge) } : judged;
  const message = `${challenge ? `${challenge.description}: ` : ''}${finding}, ${verdict}.`;
  return { gate, challenge: challenge?.id ?? null, ...rest, passed: rest.outcome === 'pass', message };
}

function againstLimit(outcome: Outcome, limit: string, samplesNeeded: number | null): Judged {
  if (outcome !== 'inconclusive')
    return { outcome, verdict: `${outcome === 'pass' ? 'within' : 'over'} the limit of ${limit}` };
  const remedy = samplesNeeded
    ? `About ${count(samplesNeeded)} samples would settle it`
    : 'No likely number of samples would settle it';
  return { outcome, samplesNeeded, verdict: `which may be on either side of the limit of ${limit}. ${remedy}` };
}

export function limitChecks(scores: ScoredModel, limit: number): Check[] {
  const { challenges, right } = scores;
  if (challenges.every(({ changed }) => changed === 0)) {
    throw new UserError(
      "No recipe makes a valid change on this data, so there is nothing to gate on. Pass data like the collection's.",
    );
  }
  return challenges.map((challenge) => {
    const { flips, rejected, validShare = 1 } = challenge;
    const counts = flipCounts(scores, challenge);
    const eligible = counts.eligible.map((each, place) => (rejected?.[place] === '1' ? 0 : each));
    const strict = rejected ? rateOf({ ...counts, eligible }) : undefined;
    const valid = { value: strict === null && scores.parts ? 0 : validShare };
    const { outcome, samplesNeeded } = judgeRate({ flips, valid, strict }, limit);
    // Only the samples that are right when clean count towards the rate.
    const needed = samplesNeeded ? Math.ceil((samplesNeeded * right.length) / flips.total) : null;
    const ofValid = strict && challenge.measured ? ` and ${percentWithInterval(strict)} of those` : '';
    return checkOf(
      'max-flip-rate',
      challenge,
      `flips ${flipsWithValidShare(challenge)}${ofValid}`,
      againstLimit(outcome, percent(limit), needed),
    );
  });
}

interface Figure {
  challenge: ChallengeScores | null;
  rates: RateComparison;
  finding: string;
}

/** Clean accuracy, and accuracy under each challenge. */
function figuresOf(comparison: BaselineComparison): Figure[] {
  const { now, before } = comparison;
  const words = wordsFor(now);
  return [null, ...now.challenges].map((challenge) => {
    const rates = challenge ? comparison.accuracy(challenge.id) : comparison.clean();
    const figures = `${percent(rates.model?.value ?? null)} against ${percent(rates.baseline?.value ?? null)} for ${before.model.name}`;
    const finding = `${challenge ? words.changed : words.clean} ${figures}, a difference of ${differenceWithInterval(rates.difference())} points`;
    return { challenge, rates, finding };
  });
}

/** The level that a p-value has to reach where no other does. A challenge has two tests. */
function levelOf({ now }: BaselineComparison, challenge: ChallengeScores | null): number {
  return FALSE_ALARM_RATE / (now.challenges.length + 1) / (challenge ? 2 : 1);
}

export function differencesOf(comparison: BaselineComparison): Difference[] {
  return figuresOf(comparison).map(({ challenge, rates }) => ({
    challenge: challenge?.id ?? null,
    model: rates.model,
    baseline: rates.baseline,
    difference: rates.difference(),
    smallestLoss: rates.smallestLoss(levelOf(comparison, challenge)),
    baselineFlips: challenge && challengeOf(comparison.before, challenge.id).flips,
    baselineMeasured: !challenge || challengeOf(comparison.before, challenge.id).measured !== false,
  }));
}

export function judgeDrop(difference: Estimate | null, limit: number): Outcome {
  if (difference && difference.low >= -limit) return 'pass';
  return difference && difference.high < -limit ? 'fail' : 'inconclusive';
}

/** Whether each loss of accuracy is shown to be within `limit`. */
export function dropChecks(comparison: BaselineComparison, limit: number): Check[] {
  return figuresOf(comparison).map(({ challenge, rates, finding }) => {
    const isSettled = (growth: number): boolean =>
      judgeDrop(withPower(rates.difference(growth)), limit) !== 'inconclusive';
    const needed = isSettled(MOST_GROWTH)
      ? Math.ceil(bisect(MOST_GROWTH, 1, isSettled) * comparison.now.right.length)
      : null;
    return checkOf(
      'max-drop',
      challenge,
      finding,
      againstLimit(judgeDrop(rates.difference(), limit), points(limit), needed),
    );
  });
}

/** Whether the model is worse than its baseline beyond noise: in accuracy, or in the flips of a challenge. */
export function baselineChecks(comparison: BaselineComparison): Check[] {
  const compared = figuresOf(comparison);
  const pValues = holm(
    compared.map(({ challenge, rates }) =>
      challenge ? Math.min(1, 2 * Math.min(rates.pValue, comparison.unflipped(challenge.id).pValue)) : rates.pValue,
    ),
  );
  return compared.map(({ challenge, rates, finding }, i) => {
    const pValue = pValues[i];
    const noise = `beyond noise (p = ${Number(pValue.toPrecision(2))})`;
    const flips =
      challenge &&
      `flips ${flipsWithValidShare(challenge)} against ${percentWithInterval(challengeOf(comparison.before, challenge.id).flips)}`;
    const check = (outcome: Outcome, verdict: string): Check =>
      checkOf('baseline', challenge, flips ? `${flips}; ${finding}` : finding, { outcome, pValue, verdict });
    if (pValue >= FALSE_ALARM_RATE) {
      return check(
        'pass',
        `not worse ${noise}. A loss under ${points(rates.smallestLoss(levelOf(comparison, challenge)))} could be missed`,
      );
    }
    return challenge || comparison.now.clean
      ? check('fail', `worse ${noise}`)
      : check(
          'inconclusive',
          'and without labels it is unknown which model is right. Pass --max-drop to say how far they may differ',
        );
  });
}
