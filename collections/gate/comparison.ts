import { isDeepStrictEqual } from 'node:util';
import { type Counted, clustersOf } from '../../core/samples/target.js';
import { clusterTotals, kishSize } from '../../core/statistics/clusters.js';
import { differenceOf } from '../../core/statistics/gaps.js';
import { type Estimate, type Rate, rateOf, shareOf } from '../../core/statistics/index.js';
import { range } from '../../core/util/arrays.js';
import { UserError } from '../../core/util/errors.js';
import { cleanCounts, robustCounts, unflippedCounts } from '../replay/counts.js';
import { challengeOf, type ScoredModel } from '../replay/result.js';
import {
  pairedDifference,
  ratioDifference,
  smallestPairedLoss,
  smallestRatioLoss,
  smallestUnpairedLoss,
} from './difference.js';
import { pairedPValue, ratioPValue, unpairedPValue } from './significance.js';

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

interface SizedRate {
  rate: Rate;
  /** How many independent samples it is worth. */
  size: number;
}

/** The share of these samples that succeed. */
function rateOver(places: number[], { succeeds }: Criterion, scores: ScoredModel): SizedRate {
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

function comparePairedParts(a: Counted, b: Counted): RateComparison {
  const [model, baseline] = [rateOf(a), rateOf(b)];
  if (!model || !baseline) return NOTHING;
  return {
    model,
    baseline,
    pValue: ratioPValue(a, b, a.clusters),
    difference: (growth) => ratioDifference(a, b, a.clusters, growth),
    smallestLoss: (alpha) => smallestRatioLoss(a, b, a.clusters, alpha),
  };
}

function compareUnpaired(a: SizedRate | null, b: SizedRate | null): RateComparison {
  if (!a || !b) return NOTHING;
  const [ours, theirs] = [a, b].map(({ rate, size }) => ({
    rate,
    total: Math.round(size),
    count: Math.round(rate.value * Math.round(size)),
  }));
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
    if (!isDeepStrictEqual(now.samples.criterion, before.samples.criterion) || !now.parts !== !before.parts) {
      const [theirs, ours] = [before, now].map(({ samples }) => JSON.stringify(samples.criterion ?? {}));
      throw new UserError(
        `The baseline was judged by other settings: ${theirs}, and not ${ours}. Replay its model with the same --set, or pass that model as --baseline.`,
      );
    }
  }

  /** Without labels, the baseline's predictions stand in for them. */
  clean(): RateComparison {
    if (this.now.parts) return this.compareParts(cleanCounts);
    const reference = this.before.predictions;
    return this.compare(({ right, counted, predictions, agreed }) => ({
      counts: (place) => counted?.[place] !== '0',
      succeeds: (place) =>
        right[place] === '1' && predictions?.[place] === reference?.[place] && agreed?.[place] !== '0',
    }));
  }

  /** Right when clean and after the change. A rejected change is no pass, so it does not count. */
  accuracy(id: string): RateComparison {
    if (this.now.parts) return this.compareParts((scores, other) => robustCounts(scores, id, other));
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
    if (this.now.parts) return this.compareParts((scores, other) => unflippedCounts(scores, id, other));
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
    if (this.paired) return comparePaired(a, b, now);
    const measure = (criterion: Criterion, scores: ScoredModel): SizedRate | null => {
      const places = range(scores.right.length).filter(criterion.counts);
      return places.length > 0 ? rateOver(places, criterion, scores) : null;
    };
    return compareUnpaired(measure(a, now), measure(b, before));
  }

  /** `other` is the other model, where it has met the same samples. */
  private compareParts(countsOf: (scores: ScoredModel, other?: ScoredModel) => Counted): RateComparison {
    const { now, before } = this;
    if (this.paired) return comparePairedParts(countsOf(now, before), countsOf(before, now));
    const [a, b] = [now, before]
      .map((scores) => rateOf(countsOf(scores)))
      .map((rate) => rate && { rate, size: rate.effective ?? rate.total });
    return compareUnpaired(a, b);
  }
}
