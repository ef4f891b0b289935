import { clustersOf } from '../../core/samples/target.js';
import { clusterTotals, kishSize } from '../../core/statistics/clusters.js';
import { differenceOf } from '../../core/statistics/gaps.js';
import { type Estimate, type Rate, shareOf } from '../../core/statistics/index.js';
import { range } from '../../core/util/arrays.js';
import { UserError } from '../../core/util/errors.js';
import { challengeOf, type ScoredModel } from '../replay/result.js';
import { pairedDifference, smallestPairedLoss, smallestUnpairedLoss } from './difference.js';
import { pairedPValue, unpairedPValue } from './significance.js';

/** Which samples count towards one rate of one model, and which of those succeed. */
interface Criterion {
  counts(place: number): boolean;
  succeeds(place: number): boolean;
}

/** One rate of a model, beside that of its baseline. */
export interface RateComparison {
  model: Rate | null;
  baseline: Rate | null;
  /** One-sided: that the model is the worse. */
  pValue: number;
  /** The model less the baseline, as it would be on `growth` times the samples. */
  difference(growth?: number): Estimate | null;
  smallestLoss(alpha: number): number;
}

const NOTHING: RateComparison = {
  model: null,
  baseline: null,
  pValue: 1,
  difference: () => null,
  smallestLoss: () => 1,
};

/** The share of these samples that succeed, and how many independent samples they are worth. */
function rateOver(places: number[], { succeeds }: Criterion, scores: ScoredModel): { rate: Rate; size: number } {
  const clusters = clustersOf(scores.samples, places);
  const [sizes] = clusterTotals([places.map(() => 1)], clusters);
  return { rate: shareOf(places.map(succeeds), clusters) as Rate, size: kishSize(sizes) };
}

function comparePaired(a: Criterion, b: Criterion, scores: ScoredModel): RateComparison {
  const places = range(scores.right.length).filter((place) => a.counts(place) && b.counts(place));
  if (places.length === 0) return NOTHING;
  const [{ rate: model, size }, { rate: baseline }] = [rateOver(places, a, scores), rateOver(places, b, scores)];
  const gains = places.map((place) => Number(a.succeeds(place)) - Number(b.succeeds(place)));
  const [gained, lost] = [1, -1].map((wanted) => gains.filter((gain) => gain === wanted).length / places.length);
  const netGains = Array.from(clusterTotals([gains], clustersOf(scores.samples, places))[0]);
  return {
    model,
    baseline,
    pValue: pairedPValue(netGains.filter((net) => net < 0).length, netGains.filter((net) => net > 0).length),
    difference: (growth = 1) => pairedDifference({ gained, lost, size: size * growth }),
    smallestLoss: (alpha) => smallestPairedLoss({ gained, lost, size }, alpha),
  };
}

function compareUnpaired(a: Criterion, b: Criterion, now: ScoredModel, before: ScoredModel): RateComparison {
  const measure = (criterion: Criterion, scores: ScoredModel) => {
    const places = range(scores.right.length).filter(criterion.counts);
    if (places.length === 0) return null;
    const { rate, size } = rateOver(places, criterion, scores);
    return { rate, total: Math.round(size), count: Math.round(rate.value * Math.round(size)) };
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
export class BaselineComparison {
  readonly paired: boolean;

  constructor(
    readonly now: ScoredModel,
    readonly before: ScoredModel,
  ) {
    this.paired = now.samples.sha256 === before.samples.sha256;
    if (!this.paired && (now.samples.unlabelled || before.samples.unlabelled)) {
      throw new UserError(
        'The baseline was scored on other samples, and without labels two models compare only on the same ones. Pass its model as --baseline.',
      );
    }
  }

  /** Without labels, the baseline's predictions stand in for them. */
  clean(): RateComparison {
    const reference = this.before.predictions;
    return this.compare(({ right, counted, predictions }) => ({
      counts: (place) => counted?.[place] !== '0',
      succeeds: (place) => right[place] === '1' && predictions?.[place] === reference?.[place],
    }));
  }

  /** Right when clean and after the change. A rejected change is no pass, so it does not count. */
  accuracy(id: string): RateComparison {
    return this.compare((scores) => {
      const { flipped, rejected, counted } = challengeOf(scores, id);
      return {
        counts: (place) => counted?.[place] !== '0' && rejected?.[place] !== '1',
        succeeds: (place) => (counted ?? scores.right)[place] === '1' && flipped[place] === '0',
      };
    });
  }

  /** Among the samples that are right when clean. */
  unflipped(id: string): RateComparison {
    return this.compare((scores) => {
      const { flipped, counted } = challengeOf(scores, id);
      return {
        counts: (place) => (counted ?? scores.right)[place] === '1',
        succeeds: (place) => flipped[place] === '0',
      };
    });
  }

  private compare(criterionOf: (scores: ScoredModel) => Criterion): RateComparison {
    const { now, before } = this;
    const [a, b] = [criterionOf(now), criterionOf(before)];
    return this.paired ? comparePaired(a, b, now) : compareUnpaired(a, b, now, before);
  }
}
