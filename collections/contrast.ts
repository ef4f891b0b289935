import { clustersOf } from '../core/samples/target.js';
import { differenceOf } from '../core/statistics/gaps.js';
import { type Estimate, type Rate, shareOf } from '../core/statistics/index.js';
import { range, sum } from '../core/util/arrays.js';
import { UserError } from '../core/util/errors.js';
import {
  byCluster,
  type Disagreement,
  effectiveSize,
  pairedDifference,
  smallestPairedLoss,
  smallestUnpairedLoss,
} from './difference.js';
import type { ChallengeScores, ModelScores } from './replay-result.js';
import { pairedPValue, unpairedPValue } from './significance.js';

/** A model's scores, with the clusters of the samples that they are from. */
export interface Side extends ModelScores {
  clusters?: number[];
}

/** One model on one question, sample by sample. */
interface Marks {
  counts(place: number): boolean;
  succeeds(place: number): boolean;
}

/** Two models on one question. */
export interface Contrast {
  model: Rate | null;
  baseline: Rate | null;
  /** One-sided: that the model is the worse. */
  pValue: number;
  /** The model less the baseline, as it would be on `growth` times the samples. */
  difference(growth?: number): Estimate | null;
  smallestLoss(alpha: number): number;
}

const NOTHING: Contrast = { model: null, baseline: null, pValue: 1, difference: () => null, smallestLoss: () => 1 };

function rateOver(places: number[], succeeds: Marks['succeeds'], clusters?: number[]): Rate | null {
  return shareOf(places.map(succeeds), clustersOf({ clusters }, places));
}

function pairedContrast(a: Marks, b: Marks, { right, clusters }: Side): Contrast {
  const places = range(right.length).filter((place) => a.counts(place) && b.counts(place));
  if (places.length === 0) return NOTHING;
  const gain = (place: number): number => Number(a.succeeds(place)) - Number(b.succeeds(place));
  const groups = byCluster(places, clusters);
  const shareWith = (wanted: number): number => places.filter((place) => gain(place) === wanted).length / places.length;
  const shares: Disagreement = { gained: shareWith(1), lost: shareWith(-1), size: effectiveSize(groups) };
  const gains = groups.map((own) => sum(own.map(gain)));
  return {
    model: rateOver(places, a.succeeds, clusters),
    baseline: rateOver(places, b.succeeds, clusters),
    pValue: pairedPValue(gains.filter((net) => net < 0).length, gains.filter((net) => net > 0).length),
    difference: (growth = 1) => pairedDifference({ ...shares, size: shares.size * growth }),
    smallestLoss: (alpha) => smallestPairedLoss(shares, alpha),
  };
}

function unpairedContrast(a: Marks, b: Marks, now: Side, before: Side): Contrast {
  const measure = ({ counts, succeeds }: Marks, { right, clusters }: Side) => {
    const places = range(right.length).filter(counts);
    const rate = rateOver(places, succeeds, clusters);
    const total = Math.round(effectiveSize(byCluster(places, clusters)));
    return rate && { rate, total, count: Math.round(rate.value * total) };
  };
  const [ours, theirs] = [measure(a, now), measure(b, before)];
  if (!ours || !theirs) return NOTHING;
  return {
    model: ours.rate,
    baseline: theirs.rate,
    pValue: unpairedPValue(theirs, ours),
    difference: (growth) => differenceOf(ours.rate, theirs.rate, growth),
    smallestLoss: (alpha) => smallestUnpairedLoss(ours.rate, theirs.rate, alpha),
  };
}

/** Sets a model beside its baseline, on the same samples (`paired`) or on others. */
export class Comparison {
  constructor(
    readonly now: Side,
    readonly before: Side,
    readonly paired: boolean,
  ) {}

  /** Without labels, the baseline's predictions stand in for them. */
  clean(): Contrast {
    const reference = this.before.predictions;
    return this.contrast(({ right, counted, predictions }) => ({
      counts: (place) => counted?.[place] !== '0',
      succeeds: (place) => right[place] === '1' && predictions?.[place] === reference?.[place],
    }));
  }

  /** Right when clean and after the change. A rejected change is no pass, so it does not count. */
  accuracy(id: string): Contrast {
    return this.contrast((side) => {
      const { flipped, rejected, counted } = challengeOf(side, id);
      return {
        counts: (place) => counted?.[place] !== '0' && rejected?.[place] !== '1',
        succeeds: (place) => (counted ?? side.right)[place] === '1' && flipped[place] === '0',
      };
    });
  }

  /** Among the samples that are right when clean. */
  unflipped(id: string): Contrast {
    return this.contrast((side) => {
      const { flipped, counted } = challengeOf(side, id);
      return { counts: (place) => (counted ?? side.right)[place] === '1', succeeds: (place) => flipped[place] === '0' };
    });
  }

  private contrast(marksOf: (side: Side) => Marks): Contrast {
    const { now, before } = this;
    const [a, b] = [marksOf(now), marksOf(before)];
    return this.paired ? pairedContrast(a, b, now) : unpairedContrast(a, b, now, before);
  }
}

export function challengeOf({ challenges }: ModelScores, id: string): ChallengeScores {
  const found = challenges.find((challenge) => challenge.id === id);
  if (found) return found;
  throw new UserError(`The baseline has no challenge ${id}. Replay its model on this collection again.`);
}
