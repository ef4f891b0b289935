// An agent may be cut off on just the tasks that it would fail, so no check passes on the strength of the rest alone.

import type { Check, ModelScores } from '../../collections/replay/result.js';
import { isMeasured } from '../../core/recipes/gate.js';
import { type Rate, rate } from '../../core/statistics/index.js';
import { percent } from '../../core/util/format.js';

/** The survey or a challenge. */
type Part = Pick<ModelScores, 'counted' | 'unscored'>;

const ones = (bits = ''): number => bits.replaceAll('0', '').length;

function either(a = '', b = ''): string {
  return Array.from(a, (bit, place) => (b[place] === '1' ? '1' : bit)).join('');
}

function partOf(scores: ModelScores, id: string | null): Part {
  return scores.challenges.find((challenge) => challenge.id === id) ?? scores;
}

function withUnscoredFailed<T extends ModelScores>(scores: T): T {
  const challenges = scores.challenges.map((challenge) => {
    const [counted, flipped] = [challenge.counted, challenge.flipped].map((bits) => either(bits, challenge.unscored));
    const flips = rate(ones(flipped), ones(counted)) as Rate;
    return { ...challenge, counted, flipped, flips, changed: flips.total, validShare: 1, measured: true };
  });
  return { ...scores, counted: either(scores.counted, scores.unscored), challenges };
}

/** The checks of `now`, with each pass that rests on unscored tasks made inconclusive. */
export function checksDespiteUnscored<T extends ModelScores>(
  checksOf: (now: T) => Check[],
  now: T,
  before: ModelScores | null,
): Check[] {
  const checks = checksOf(now);
  if (now.unscored === undefined) return checks;
  const atWorst = checksOf(withUnscoredFailed(now));
  const doubtAbout = ({ gate, challenge, passed }: Check, place: number): string | undefined => {
    const { counted, unscored } = partOf(now, challenge);
    const tasks = ones(counted) + ones(unscored);
    for (const scores of before && gate !== 'max-flip-rate' ? [now, before] : [now]) {
      const value = ones(partOf(scores, challenge).counted) / tasks;
      if (!isMeasured({ value })) return `only ${percent(value)} of these tasks were scored for ${scores.model.name}`;
    }
    if (!passed || atWorst[place].passed) return undefined;
    return `${ones(unscored)} of these ${tasks} tasks are unscored, and the check would not pass if they had failed`;
  };
  return checks.map((check, place) => {
    // More tasks would not settle a check that lacks replies.
    const doubt = (check.passed || check.samplesNeeded) && doubtAbout(check, place);
    return doubt
      ? {
          ...check,
          outcome: 'inconclusive',
          passed: false,
          samplesNeeded: null,
          message: `${check.message.replace(/ About \S+ samples would settle it\.$/, '')} But ${doubt}.`,
        }
      : check;
  });
}
