import type { RunError, RunStatus } from '../../core/run/run.js';
import { sum } from '../../core/util/arrays.js';
import { removeAbandonedWrites } from '../../db/atomic-write.js';
import { recordChange } from '../../db/changes.js';
import { shortTransaction } from '../../db/database.js';
import { kinds } from '../../db/kinds.js';
import { StoredResults } from '../../db/results.js';
import { setStatus } from '../../db/runs.js';
import { roundSearchesOf, searchesOf } from '../../db/searches.js';
import { searchState } from '../../db/sources.js';
import type { RunContext } from '../context.js';
import { confirmedSoFar } from '../measure/cases.js';

/** A run's result in a few lines, for Temporal's UI. The rates are on held-out samples. */
export interface RunHeadline {
  status: RunStatus;
  generations: number;
  queries: number;
  firstChallenge?: { description: string; flipRate: number; interval: [number, number] };
  /** Of each model in the final evaluation, under a fresh search. */
  freshFlipRates?: { group: string; flipRate: number }[];
  wholeResult: string;
}

export async function freshFlipRatesOf({ results }: RunContext): Promise<RunHeadline['freshFlipRates']> {
  const [models, evaluation] = [await results.get(kinds.evaluatedModels), await results.get(kinds.evaluation)];
  return evaluation?.models.map(({ fresh }, place) => ({
    group: models?.[place].group ?? 'original',
    flipRate: fresh?.flips?.value ?? 0,
  }));
}

async function headlineOf(context: RunContext, status: RunStatus): Promise<RunHeadline> {
  const { db, runId } = context;
  const searches = await roundSearchesOf(db, runId);
  const first = (await confirmedSoFar(context))[0].confirmations[0]?.challenge;
  return {
    status,
    generations: sum(searches.map(({ generation }) => generation)),
    queries: sum(searches.map(({ queries }) => queries)),
    firstChallenge: first && { description: first.description, flipRate: first.flipRate, interval: first.interval },
    freshFlipRates: await freshFlipRatesOf(context),
    wholeResult: `aeb result ${runId}`,
  };
}

export async function recordEnding(
  context: RunContext,
  status: RunStatus,
  error: RunError | null = null,
): Promise<RunHeadline> {
  const { db, store, runId, run } = context;
  const headline = await headlineOf(context, status);
  // A failed run keeps its checkpoints for `retry`.
  if (status !== 'failed') await store.removeWork(runId);
  await removeAbandonedWrites(store.folder);
  const retry = error?.isUserError ? '' : ` "aeb retry ${runId}" takes the run on from its last stored result.`;
  const told = error ? { ...error, message: error.message + retry } : undefined;
  await shortTransaction(db, async (tx) => {
    if (!(await setStatus(tx, runId, status, told, run.activeAt))) return;
    // An attempt that was given up for lost may have stored a shard of a finished generation.
    if (status === 'completed') {
      const states = (await searchesOf(tx, runId)).map(({ search }) => searchState(search));
      await new StoredResults(tx, runId).invalidate(...states);
    }
    if (status === 'cancelled')
      await recordChange(tx, {
        runId,
        id: `cancel ${run.activeAt.getTime()}`,
        kind: 'cancel',
        description: 'Cancelled.',
      });
  });
  return headline;
}

/** Once for each id, so that a late attempt cannot undo what has happened since. */
export function recordPause({ db, runId, run }: RunContext, id: string, paused: boolean): Promise<void> {
  const [kind, description] = paused ? ['pause', 'Paused.'] : ['resume', 'Resumed.'];
  return shortTransaction(db, async (tx) => {
    if (await recordChange(tx, { runId, id, kind, description }))
      await setStatus(tx, runId, paused ? 'paused' : 'running', undefined, run.activeAt);
  });
}

export function warn(context: RunContext, text: string): Promise<void> {
  return context.note(text, 'warning');
}
