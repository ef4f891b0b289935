import type { RunResult } from '../core/result/schema.js';
import type { Baseline } from '../core/samples/target.js';
import { effectiveModes, jaccardDistance, mean } from '../core/statistics/index.js';
import { groupBy } from '../core/util/arrays.js';
import { flippedSamples } from '../core/verdict/cases.js';
import type { Confirmation } from '../db/kinds.js';
import { type Confusion, confusionsOf } from '../tasks/classes.js';

/** A challenge's failures, by a key that is equal where the same sample fails in the same way. */
function failuresOf({ outcomes }: Confirmation, baselines: Baseline[]): Map<string, Confusion | undefined> {
  const entries = outcomes.flatMap((each, target) => {
    const confusions = confusionsOf(each, baselines[target]);
    return flippedSamples(each, baselines[target]).map((sample, i) => {
      const confusion = confusions.at(i);
      return [`${target} ${sample} ${confusion?.prediction}`, confusion] as const;
    });
  });
  return new Map(entries);
}

/** How hard and how varied a collection is, and what its failures cost, all from the held-out samples. */
export function benchmarkFigures(
  confirmations: Confirmation[],
  baselines: Baseline[],
  queries: number,
): RunResult['benchmark'] {
  const failures = confirmations.map((confirmation) => failuresOf(confirmation, baselines));
  const sets = failures.map((each) => new Set(each.keys()));
  const distinct = new Map(failures.flatMap((each) => [...each]));
  const confusions = [...distinct.values()].filter((each) => each !== undefined);
  const modes = groupBy(confusions, ({ label, prediction }) => `${label} ${prediction}`);
  const losses = confirmations.flatMap(({ challenge }) =>
    challenge.targets.map(({ cleanAccuracy, accuracyUnderChange, flips }) =>
      cleanAccuracy ? cleanAccuracy.value - (accuracyUnderChange?.value ?? 0) : (flips?.value ?? 0),
    ),
  );
  return {
    difficulty: mean(losses),
    diversity: mean(sets.flatMap((set, i) => sets.slice(i + 1).flatMap((other) => jaccardDistance(set, other) ?? []))),
    failureModes: effectiveModes([...modes.values()].map(({ length }) => length)),
    distinctFailures: distinct.size,
    queriesPerFailure: distinct.size > 0 ? queries / distinct.size : null,
  };
}
