import { type CommonResult, RESULT_FORMAT_VERSION } from '../core/result/common.js';
import type { Note } from '../core/run/run.js';
import type { GenerationSummary } from '../core/search/scheduler.js';
import { sum } from '../core/util/arrays.js';
import { count } from '../core/util/format.js';
import { type ChangeRow, changesOf, type ReviewRow, reviewsOf } from '../db/changes.js';
import type { Database } from '../db/database.js';
import { getRun, notesOf, type RunRow } from '../db/runs.js';

export interface SearchProgress {
  queries: number;
  seconds: number;
  history: GenerationSummary[];
  /** Rejected ones included. */
  confirmations: { challenge: { id: string } }[];
}

export interface RunRows {
  run: RunRow;
  notes: Note[];
  reviews: ReviewRow[];
  changes: ChangeRow[];
}

/** What is stored about every kind of run. */
export interface CommonRecord extends RunRows {
  rounds: { search: SearchProgress }[];
  stoppedBy: CommonResult['stoppedBy'];
}

/** Reads a record as of one moment. `readRest` reads what the run's kind adds. */
export function readSnapshot<Rest>(
  db: Database,
  runId: string,
  readRest: (tx: Database, rejected: Set<string>) => Promise<Rest>,
): Promise<RunRows & Rest> {
  return db.transaction(
    async (tx) => {
      const [run, reviews] = [await getRun(tx, runId), await reviewsOf(tx, runId)];
      const rejected = reviews.filter(({ decision }) => decision === 'reject').map(({ challenge }) => challenge);
      const [changes, notes] = [await changesOf(tx, runId), await notesOf(tx, runId)];
      return { run, reviews, changes, notes, ...(await readRest(tx, new Set(rejected))) };
    },
    { isolationLevel: 'repeatable read', accessMode: 'read only' },
  );
}

type RunFacts = Omit<CommonResult, 'verdict' | 'digest' | 'models' | 'challenges' | 'rounds' | 'cost' | 'versions'>;

/** The part of a result that is worked out alike for every kind of run. */
export function runFactsOf(record: CommonRecord): RunFacts {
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
    reviews: record.reviews.map(({ challenge, decision, description }) => ({ challenge, decision, description })),
    changes: record.changes.map(({ at, kind, description }) => ({ at: at.toISOString(), kind, description })),
    notes: record.notes,
    seed: config.seed,
    config,
  };
}

/** The first line of a result in the terminal. */
export function statusLine({ runId, status, generations, queries, digest }: CommonResult): string {
  return `The run ${runId} is ${status}: ${count(generations)} generations, ${count(queries)} queries, digest ${digest.slice(0, 12)}.`;
}
