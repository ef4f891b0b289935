import type { RunResult } from '../core/result/schema.js';
import { flipsOf } from '../core/samples/outcomes.js';
import type { Baseline } from '../core/samples/target.js';
import { effectiveModes, jaccardDistance, mean } from '../core/statistics/index.js';
import type { Confirmation } from '../db/kinds.js';

export interface Failure {
  target: number;
  sample: number;
  label: number;
  prediction: number;
}

export function failuresOf({ outcomes }: Confirmation, baselines: Baseline[]): Failure[] {
  return outcomes.flatMap((each, target) =>
    flipsOf(each, baselines[target]).hits.flatMap((hit, i) => {
      const sample = each.samples[i];
      return hit
        ? [{ target, sample, label: baselines[target].labels[sample], prediction: each.predictions[i] as number }]
        : [];
    }),
  );
}

const keyOf = ({ target, sample, prediction }: Failure): string => `${target} ${sample} ${prediction}`;

/** How hard and how varied a collection is, and what its failures cost, all from the held-out samples. */
export function benchmarkFigures(
  confirmations: Confirmation[],
  baselines: Baseline[],
  queries: number,
): RunResult['benchmark'] {
  const failures = confirmations.map((confirmation) => failuresOf(confirmation, baselines));
  const sets = failures.map((list) => new Set(list.map(keyOf)));
  const distinct = new Map(failures.flat().map((failure) => [keyOf(failure), failure]));
  const confusions = new Map<string, number>();
  for (const { label, prediction } of distinct.values()) {
    confusions.set(`${label} ${prediction}`, (confusions.get(`${label} ${prediction}`) ?? 0) + 1);
  }
  const losses = confirmations.flatMap(({ challenge }) =>
    challenge.targets.map(({ cleanAccuracy, accuracyUnderChange, flips }) =>
      cleanAccuracy ? cleanAccuracy.value - (accuracyUnderChange?.value ?? 0) : (flips?.value ?? 0),
    ),
  );
  return {
    difficulty: mean(losses),
    diversity: mean(sets.flatMap((set, i) => sets.slice(i + 1).flatMap((other) => jaccardDistance(set, other) ?? []))),
    failureModes: effectiveModes([...confusions.values()]),
    distinctFailures: distinct.size,
    queriesPerFailure: distinct.size > 0 ? queries / distinct.size : null,
  };
}
