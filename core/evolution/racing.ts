import { ranked, sum, uniqueBy } from '../collections.js';
import { archiveOf, familyLeaders } from './archive.js';
import { type Candidate, flipBound, flipRateOf, type SearchSpace } from './candidate.js';

const GROWTH = 3;
/** The share of a generation's newcomers that go on to the second rung. */
const FIRST_CUT = 1 / 4;

/** The sample counts that a recipe climbs through: 16, 48, 144, 432 by default. */
export function rungsOf({ settings, samples }: SearchSpace): number[] {
  const top = Math.min(samples, Math.max(settings.maxSamples, settings.firstSamples));
  const rungs: number[] = [];
  for (let size = settings.firstSamples; size < top; size *= GROWTH) rungs.push(size);
  return [...rungs, top];
}

/** How many candidates may leave each rung but the last in one generation. */
export function placesOf(space: SearchSpace): number[] {
  const places = (rung: number): number => Math.round((space.settings.population * FIRST_CUT) / GROWTH ** rung);
  return rungsOf(space)
    .slice(0, -1)
    .map((_, rung) => Math.max(1, places(rung)));
}

function promiseOf(candidate: Candidate): number {
  return flipRateOf(candidate) + candidate.tally.pressure / Math.max(1, sum(candidate.tally.eligible));
}

/**
 * Successive halving, spread over the generations: the most promising candidates of each rung get three times the
 * samples, flips or not, since a tough model may yield none on the first few. A family's leader gets a second look too, so that a weak family still has a trustworthy best.
 */
export function promotionsOf(candidates: Candidate[], space: SearchSpace): { candidate: Candidate; to: number }[] {
  const rungs = rungsOf(space);
  const archive = archiveOf(candidates, space);
  const bar = archive.length > 0 ? flipBound(archive[0], -1) : 0;
  const leaders = familyLeaders(archive, space);
  return placesOf(space)
    .map((places, rung) => {
      const isOnRung = (candidate: Candidate): boolean => candidate.tally.samples === rungs[rung];
      const contenders = candidates.filter(
        (each) => isOnRung(each) && each.tally.queries > 0 && flipBound(each, 1.5) > bar,
      );
      const promoted = [
        ...ranked(contenders, promiseOf).slice(0, places),
        ...(rung === 0 ? leaders.filter(isOnRung) : []),
      ];
      return uniqueBy(promoted, ({ id }) => id).map((candidate) => ({ candidate, to: rungs[rung + 1] }));
    })
    .reverse()
    .flat();
}
