import type { Baseline, Target } from '../core/samples/target.js';
import { range } from '../core/util/arrays.js';
import { Random } from '../core/util/random.js';
import { checkLimits } from '../core/verdict/checks.js';
import { type Outcome, overallOutcome } from '../core/verdict/outcome.js';

export interface Scenario {
  /** Held-out samples, of which the model gets nine in ten right. */
  samples: number;
  /** The true flip rate of each challenge. */
  rates: number[];
  limit: number;
  /** The share of the changes that a gate turns away. They are the ones likeliest to flip. */
  rejected?: number;
  /** Samples that stand or fall together. */
  clusterSize?: number;
}

const ACCURACY = 0.9;

/** Draws one run's held-out results, and gives them to the checks that judge a real run. */
export function simulatedOutcome(
  { samples: size, rates, limit, rejected = 0, clusterSize = 1 }: Scenario,
  seed: number,
): Outcome {
  const random = new Random('simulated run', seed);
  const samples = range(size);
  const clusters = samples.map((sample) => Math.floor(sample / clusterSize));
  const perCluster = (): number[] => {
    const draws = range(Math.ceil(size / clusterSize)).map(() => random.next());
    return clusters.map((cluster) => draws[cluster]);
  };
  const baseline: Baseline = {
    target: { classNames: ['right', 'wrong'] } as Target,
    keys: samples,
    heldOut: samples.map(() => true),
    labels: samples.map(() => 0),
    predictions: perCluster().map((draw) => Number(draw > ACCURACY)),
    margins: samples.map(() => 1),
    clusters: clusterSize > 1 ? clusters : undefined,
  };
  const cases = rates.map((rate, place) => {
    const harm = perCluster();
    const answer = (sample: number): number => Number(harm[sample] < rate);
    const isValid = (sample: number): boolean => harm[sample] >= rejected;
    const turnedAway = samples.filter((sample) => !isValid(sample));
    return {
      id: String(place),
      description: '',
      isChallenge: true,
      outcomes: {
        samples,
        fidelities: samples.map((sample) => (isValid(sample) ? 0.9 : 0.5)),
        predictions: samples.map((sample) => (isValid(sample) ? answer(sample) : null)),
      },
      gatedOut: { samples: turnedAway, fidelities: turnedAway.map(() => 0.5), predictions: turnedAway.map(answer) },
    };
  });
  return overallOutcome(checkLimits({ maxFlipRate: limit }, [], { baseline, cases }).map(({ outcome }) => outcome));
}
