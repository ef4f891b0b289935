import { RESULT_FORMAT_VERSION, type RunResult } from '../core/result/schema.js';
import { sum } from '../core/util/arrays.js';
import type { RunRecord } from './record.js';

type RunFacts = Pick<
  RunResult,
  | 'formatVersion'
  | 'runId'
  | 'name'
  | 'status'
  | 'error'
  | 'startedAt'
  | 'endedAt'
  | 'generations'
  | 'queries'
  | 'history'
  | 'stoppedBy'
  | 'promotion'
  | 'reviews'
  | 'changes'
  | 'notes'
  | 'seed'
  | 'config'
>;

/** The part of a result that is the same for every kind of run. */
export function runFactsOf(record: RunRecord): RunFacts {
  const { run, rounds } = record;
  const { config, models } = run.request;
  return {
    formatVersion: RESULT_FORMAT_VERSION,
    runId: run.id,
    name: config.name ?? models[0].name,
    status: run.status,
    error: run.error,
    startedAt: run.startedAt.toISOString(),
    endedAt: run.endedAt?.toISOString() ?? null,
    generations: sum(rounds.map(({ search }) => search.history.length)),
    queries: sum(rounds.map(({ search }) => search.queries)),
    history: rounds[0]?.search.history.map(({ bestRecipe: _recipe, weights: _weights, ...summary }) => summary) ?? [],
    stoppedBy: record.stoppedBy,
    promotion: record.promotion,
    reviews: record.reviews.map(({ challenge, decision, description }) => ({ challenge, decision, description })),
    changes: record.changes.map(({ at, kind, description }) => ({ at: at.toISOString(), kind, description })),
    notes: record.notes,
    seed: config.seed,
    config,
  };
}
