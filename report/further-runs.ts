import type { RunResult } from '../core/result/schema.js';

/** What the runs that harden the other models have come to. */
export function furtherRunsIn(results: RunResult[]): NonNullable<RunResult['furtherRuns']> {
  return results.map(({ runId, status, models, name, comparisons }) => ({
    runId,
    model: name,
    status,
    hardened: (status === 'completed' && models.find(({ group }) => group === 'hardened')) || null,
    comparison: comparisons.at(0) ?? null,
  }));
}

export function furtherRunSentences({ furtherRuns = [] }: RunResult): string[] {
  return furtherRuns.map(({ runId, model, status, hardened, comparison }) =>
    hardened && comparison
      ? `The run ${runId} hardened ${model}, which is now ${comparison.outcome}: ${hardened.file}`
      : `${model} is hardened by the run ${runId}, which is ${status}.`,
  );
}
