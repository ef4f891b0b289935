// What each sample adds to a replay's rates, read from its result.
import { type Count, flipCount, type Part, passCount, robustCount } from '../../core/samples/parts.js';
import type { Counted } from '../../core/samples/target.js';
import { range } from '../../core/util/arrays.js';
import { linesUp, partsOf } from './marks.js';
import { type ChallengeScores, challengeOf, type ScoredModel } from './result.js';

/** The parts of a sample are a cluster. */
function overSamples({ right, parts, samples }: ScoredModel, countOf: (place: number) => Count): Counted {
  const places = range(right.length);
  const counts = places.map(countOf);
  return {
    hits: counts.map(([hits]) => hits),
    eligible: counts.map(([, eligible]) => eligible),
    clusters: samples.clusters ?? (parts && places),
  };
}

const cleanAt = ({ parts = [] }: ScoredModel, place: number): Part[] => partsOf(parts[place]);

function changedAt({ parts = [] }: ChallengeScores, place: number): Part[] | null {
  const marks = parts[place];
  return marks === null ? null : partsOf(marks);
}

/** In any task. */
export function flipCounts(scores: ScoredModel, challenge: ChallengeScores): Counted {
  const { flipped, counted = scores.right } = challenge;
  return overSamples(scores, (place) =>
    scores.parts
      ? flipCount(cleanAt(scores, place), changedAt(challenge, place))
      : [Number(flipped[place]), Number(counted[place])],
  );
}

/** Without labels, the parts on which it agrees with the other model. */
export function cleanCounts(scores: ScoredModel): Counted {
  const { agreed, parts, right } = scores;
  return overSamples(scores, (place) => passCount(partsOf((agreed ?? parts ?? right)[place])));
}

/** The parts that pass when clean and after the change. A rejected change is no pass, so it counts for neither model. */
export function robustCounts(scores: ScoredModel, id: string, other = scores): Counted {
  const challenges = [scores, other].map((each) => challengeOf(each, id));
  return overSamples(scores, (place) =>
    challenges.some(({ rejected }) => rejected?.[place] === '1')
      ? [0, 0]
      : robustCount(cleanAt(scores, place), [changedAt(challenges[0], place)]),
  );
}

/** Of the parts that both models find, since one that finds more of the hard ones also has more to lose. */
export function unflippedCounts(scores: ScoredModel, id: string, other = scores): Counted {
  const challenge = challengeOf(scores, id);
  return overSamples(scores, (place) => {
    const [ours, theirs] = [scores, other].map(({ parts = [] }) => parts[place]);
    const areSame = !scores.samples.unlabelled && linesUp(ours, theirs);
    const shared = partsOf(ours).map((part, i) => (areSame && theirs[i] !== '1' ? { passed: null } : part));
    const [flips, eligible] = flipCount(shared, changedAt(challenge, place));
    return [eligible - flips, eligible];
  });
}
