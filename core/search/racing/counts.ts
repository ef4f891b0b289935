import { flipsOf, type Outcomes, queriesOf } from '../../samples/outcomes.js';
import { type Subgroup, subgroupsOf } from '../../samples/subgroups.js';
import type { Baseline } from '../../samples/target.js';
import { range, sum } from '../../util/arrays.js';
import { type Counts, objectiveOf, type SubgroupCounts } from '../candidate.js';
import type { Trial } from './trials.js';

export interface Measured {
  /** One for each target. */
  outcomes: Outcomes[];
  confidenceLost: number;
  /** Per target and sample, the task's margin where the target was queried. */
  margins: (number | null)[][];
}

/** Failures of one sample differ by the class that it is taken for. Those of a task without classes are all alike. */
const failureKindOf = (prediction: unknown): number =>
  typeof prediction === 'number' && Number.isInteger(prediction) ? Math.max(-1, prediction) : -1;

const knownSubgroups = new WeakMap<Baseline, Subgroup[]>();

function subgroupCounts(samples: number[], flips: ReturnType<typeof flipsOf>[], baseline: Baseline): SubgroupCounts {
  const subgroups = knownSubgroups.get(baseline) ?? subgroupsOf(baseline.groups);
  knownSubgroups.set(baseline, subgroups);
  const within = (key: 'eligible' | 'hits'): number[] => {
    const overTargets = samples.map((_, i) => sum(flips.map((each) => each[key][i])));
    return subgroups.map(({ members }) => sum(overTargets.filter((_, i) => members[samples[i]])));
  };
  return { eligible: within('eligible'), flips: within('hits') };
}

/** `measured` covers the trial's targets, and `baselines` all of them. */
export function countsOf(
  { outcomes, confidenceLost, margins }: Measured,
  baselines: Baseline[],
  { from, targets = range(baselines.length), bySubgroup }: Pick<Trial, 'from' | 'targets' | 'bySubgroup'>,
): Counts {
  const { samples } = outcomes[0];
  const flips = outcomes.map((each, i) => flipsOf(each, baselines[targets[i]]));
  const byTarget = <T>(values: T[], missing: T): T[] =>
    baselines.map((_, target) => values[targets.indexOf(target)] ?? missing);
  const queriedFidelities = margins.flatMap((row, i) =>
    row.map((margin, place) => (margin === null ? 0 : (outcomes[i].fidelities[place] ?? 0))),
  );
  const lossAt = (place: number): number | null => {
    const fidelity = outcomes.find(({ fidelities }) => fidelities[place] !== null)?.fidelities[place] ?? null;
    return fidelity === null ? null : 1 - fidelity;
  };
  return {
    samples: samples.length,
    queries: sum(outcomes.map(queriesOf)),
    eligible: byTarget(
      flips.map(({ eligible }) => sum(eligible)),
      0,
    ),
    flips: byTarget(
      flips.map(({ hits }) => sum(hits)),
      0,
    ),
    confidenceLost,
    fidelity: sum(queriedFidelities),
    failures: flips.flatMap(({ hits }, i) =>
      hits.flatMap((hit, place): Counts['failures'] =>
        hit ? [[from + place, targets[i], failureKindOf(outcomes[i].predictions[place])]] : [],
      ),
    ),
    ...(bySubgroup && { subgroups: subgroupCounts(samples, flips, baselines[0]) }),
    readings: { losses: range(samples.length).map(lossAt), margins: byTarget(margins, []) },
  };
}

/** The search's objective, from each target's outcomes. */
export function objectiveOver(outcomes: Outcomes[], baselines: Baseline[], bySubgroup: boolean): number {
  return objectiveOf({
    counts: countsOf({ outcomes, confidenceLost: 0, margins: [] }, baselines, { from: 0, bySubgroup }),
  });
}
