import { ranked, uniqueBy } from '../../core/collections.js';
import type { RunConfig } from '../../core/config.js';
import type { RunResult } from '../../core/result.js';
import type { Estimate } from '../../core/statistics/index.js';

export interface ComparedRun extends Pick<RunResult, 'runId' | 'status' | 'seed' | 'generations' | 'queries'> {
  strategy: string;
  minFidelity: number;
  /** The search's first choice, with its held-out flip rate. */
  firstChallenge: { id: string; description: string; flipRate: Estimate } | null;
  /** The highest held-out flip rate in each family. */
  families: { family: string; flipRate: Estimate }[];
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

function flipRateOf({ flipRate, interval: [low, high] }: RunResult['challenges'][number]): Estimate {
  return { value: flipRate, low, high };
}

function compared({ runId, status, seed, generations, queries, config, challenges, models }: RunResult): ComparedRun {
  const { strategy, minFidelity } = (config as RunConfig).search;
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
    strategy,
    minFidelity,
    firstChallenge: first ? { id: first.id, description: first.description, flipRate: flipRateOf(first) } : null,
    families: strongest.map((challenge) => ({ family: challenge.family, flipRate: flipRateOf(challenge) })),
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
  if (differ(runs.map(({ minFidelity }) => minFidelity)))
    warnings.push('The runs have different fidelity gates; a lower gate allows more flips.');
  return { runs, warnings };
}
