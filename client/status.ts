import type { Progress } from '../core/run/run.js';
import type { RunState, RunSummary } from '../core/run/state.js';
import { sum } from '../core/util/arrays.js';
import { UserError } from '../core/util/errors.js';
import { getRun, notesOf, quietSecondsOf, type RunRow, setStatus } from '../db/runs.js';
import { roundSearchesOf } from '../db/searches.js';
import type { Services } from './backend.js';
import { waitingFor } from './waiting.js';
import { lookUpWorkflow, type WorkflowLookup } from './workflow-lookup.js';

/** Jobs are cut to a few seconds each. */
const QUIET_SECONDS = 15;

export function summaryOf({ id, request, status, progress, schedule, startedAt, endedAt }: RunRow): RunSummary {
  const name = request.config.name ?? request.models[0].name;
  return {
    runId: id,
    name,
    status,
    awaitsReview: status === 'running' && progress.phase === 'review',
    schedule,
    startedAt: startedAt.toISOString(),
    endedAt: endedAt?.toISOString() ?? null,
  };
}

/**
 * A run's row as it truly stands, for whatever shows it. A workflow that was terminated or lost ran no clean-up, so
 * its row still says that it is open. This writes nothing.
 */
export async function currentRun(services: Services, run: RunRow): Promise<RunRow> {
  return (await lookUpWorkflow(services, run)).run;
}

/** For a command that is about to change a run: stores its true status, and refuses one that is open elsewhere. */
export async function reconcile(services: Services, stored: RunRow): Promise<RunRow> {
  const { run, otherTemporal, isLost } = await lookUpWorkflow(services, stored);
  if (otherTemporal) {
    throw new UserError(
      `The run ${run.id} is ${run.status} in the Temporal at ${otherTemporal}. Set its TEMPORAL_ADDRESS and ` +
        `TEMPORAL_NAMESPACE. If that Temporal is gone for good, "aeb retry ${run.id} --take-over" goes on here.`,
    );
  }
  if (isLost) await setStatus(services.db, run.id, 'failed', run.error ?? undefined, run.activeAt);
  return run;
}

/** Leaves out the figures that only hold while work goes on. */
function shownProgress({ status, progress }: RunRow, quietSeconds: number): Progress {
  const { queriesPerSecond: _rate, secondsLeft, ...lasting } = progress;
  if (status !== 'running') return lasting;
  if (progress.phase === 'review')
    return { ...lasting, secondsLeft: Math.max(0, Math.round((secondsLeft ?? 0) - quietSeconds)) };
  return quietSeconds < QUIET_SECONDS ? progress : lasting;
}

/** From Postgres, so it needs no worker. With `askTemporal` it also finds out what the run is waiting for. */
export async function readState(services: Services, runId: string, askTemporal: boolean): Promise<RunState> {
  const { db } = services;
  const stored = await getRun(db, runId);
  const lookup: WorkflowLookup = askTemporal ? await lookUpWorkflow(services, stored) : { run: stored };
  const { run } = lookup;
  const [searches, quiet] = [await roundSearchesOf(db, runId), await quietSecondsOf(db, runId)];
  const summary = summaryOf(run);
  const review = summary.awaitsReview
    ? `your review of ${run.progress.detail}: "aeb ui", or "aeb review ${runId}"`
    : null;
  const waiting = run.status === 'running' ? ((await waitingFor(services, lookup, quiet)) ?? review) : null;
  return {
    ...summary,
    progress: shownProgress(run, waiting && !review ? Infinity : quiet),
    quietSeconds: run.status === 'running' && !review && quiet >= QUIET_SECONDS ? Math.floor(quiet) : null,
    generations: sum(searches.map(({ generation }) => generation)),
    queries: sum(searches.map(({ queries }) => queries)),
    waitingFor: waiting,
    otherTemporal: lookup.otherTemporal ?? null,
    error: run.error,
    notes: await notesOf(db, runId),
  };
}
