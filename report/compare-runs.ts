import type { RunConfig } from '../core/config/schema.js';
import { type Gate, gateOf, isMeasured } from '../core/recipes/gate.js';
import type { RunResult } from '../core/result/schema.js';
import type { Estimate } from '../core/statistics/index.js';
import { ranked, uniqueBy } from '../core/util/arrays.js';
import { hashOf } from '../core/util/hash.js';

export interface ComparedRate {
  flipRate: Estimate;
  validShare: number;
  /** False where under half of the changes are valid. */
  measured: boolean;
}

export interface ComparedRun extends Pick<RunResult, 'runId' | 'status' | 'seed' | 'generations' | 'queries'> {
  strategy: string;
  minFidelity: number;
  gate: Gate['scope'];
  conditions: NonNullable<RunConfig['conditions']>;
  /** True where a flip is a changed prediction. */
  unlabelled: boolean;
  /** The search's first choice, with its held-out flip rate. */
  firstChallenge: ({ id: string; description: string } & ComparedRate) | null;
  /** The highest held-out flip rate in each family. */
  families: ({ family: string } & ComparedRate)[];
  models: {
    name: string;
    group: string;
    clean: Estimate | null;
    freshFlips: Estimate | null;
    corruptions: Estimate | null;
  }[];
}

export interface RunComparison {
  runs: ComparedRun[];
  /** What makes the figures less than comparable. */
  warnings: string[];
}

function rateOf({ flipRate, interval: [low, high], validShare }: RunResult['challenges'][number]): ComparedRate {
  return { flipRate: { value: flipRate, low, high }, validShare, measured: isMeasured({ value: validShare }) };
}

function compared(result: RunResult): ComparedRun {
  const { runId, status, seed, generations, queries, config, challenges, models, unlabelled } = result;
  const { search, conditions = 'all' } = config as RunConfig;
  const { minFidelity, scope } = gateOf({ search, conditions });
  const first = challenges.at(0);
  const strongest = uniqueBy(
    ranked(challenges, ({ flipRate }) => flipRate),
    ({ family }) => family,
  );
  return {
    runId,
    status,
    seed,
    generations,
    queries,
    strategy: search.strategy,
    minFidelity,
    gate: scope,
    conditions,
    unlabelled,
    firstChallenge: first ? { id: first.id, description: first.description, ...rateOf(first) } : null,
    families: strongest.map((challenge) => ({ family: challenge.family, ...rateOf(challenge) })),
    models: models.map(({ name, group, clean, evaluation }) => ({
      name,
      group,
      clean,
      freshFlips: evaluation?.fresh?.flips ?? null,
      corruptions: evaluation?.corruptions?.main ?? null,
    })),
  };
}

export function compareRuns(results: RunResult[]): RunComparison {
  const runs = results.map(compared);
  const differ = (values: unknown[]): boolean => new Set(values.filter((value) => value !== undefined)).size > 1;
  const warnings = runs
    .filter(({ status }) => status !== 'completed')
    .map(({ runId, status }) => `The run ${runId} is ${status}, so its figures are partial.`);
  if (differ(results.map(({ data }) => data?.sha256))) warnings.push('The runs have different test data.');
  if (differ(runs.map(({ gate, minFidelity }) => (gate === 'none' ? gate : `${gate} ${minFidelity}`))))
    warnings.push('The runs have different fidelity gates; a lower gate allows more flips.');
  if (differ(runs.map(({ conditions }) => hashOf(conditions)))) warnings.push('The runs have different conditions.');
  return { runs, warnings };
}
