import { type WorkflowExecutionDescription, WorkflowNotFoundError } from '@temporalio/client';
import { sum } from '../core/collections.js';
import { isOpen, type Note, type Progress, type RunError, type RunStatus } from '../core/run.js';
import { getRun, notesOf, type RunRow, setStatus } from '../db/runs.js';
import { roundSearchesOf } from '../db/searches.js';
import { type Services, withDeadline } from './backend.js';

export interface RunSummary {
  runId: string;
  name: string;
  status: RunStatus;
  schedule: string | null;
  startedAt: string;
  endedAt: string | null;
}

export interface RunState extends RunSummary {
  progress: Progress;
  /** Done so far, over all the rounds' searches. */
  generations: number;
  queries: number;
  /** Why an open run is not moving, if that is known. */
  waitingFor: string | null;
  error: RunError | null;
  notes: Note[];
}

export const NO_WORKER = 'a free worker: "aeb up" or "aeb worker" starts one';

const DESCRIBE_DEADLINE_MS = 2000;
/** Between a run's row and its workflow there is a moment in which Temporal does not know it yet. */
const START_GRACE_MS = 30_000;
/** Work that nobody has taken for this long has no free worker. */
const UNCLAIMED_MS = 3000;
const ACTIVITY_SCHEDULED = 1;
const TRAINING_ACTIVITIES = ['train', 'checkTrainer'];

export function summaryOf({ id, request, status, schedule, startedAt, endedAt }: RunRow): RunSummary {
  const name = request.config.name ?? request.models[0].name;
  return {
    runId: id,
    name,
    status,
    schedule,
    startedAt: startedAt.toISOString(),
    endedAt: endedAt?.toISOString() ?? null,
  };
}

function waitingFor({ raw }: WorkflowExecutionDescription): string | null {
  const isStale = (time?: { seconds?: unknown } | null): boolean =>
    Date.now() - Number(time?.seconds) * 1000 > UNCLAIMED_MS;
  const pending = raw.pendingActivities ?? [];
  const unstarted = pending.filter(({ state }) => state === ACTIVITY_SCHEDULED);
  const retrying = unstarted.find(({ attempt, lastFailure }) => (attempt ?? 1) > 2 && lastFailure);
  if (retrying) return `another try (${retrying.attempt}) after: ${retrying.lastFailure?.message}`;
  const unclaimed =
    unstarted.length === pending.length && unstarted.find(({ scheduledTime }) => isStale(scheduledTime));
  if (unclaimed && TRAINING_ACTIVITIES.includes(unclaimed.activityType?.name ?? '')) {
    return 'a free training worker: start one with "aeb worker --queue train"';
  }
  const task = raw.pendingWorkflowTask;
  return unclaimed || (task && !task.startedTime && isStale(task.scheduledTime)) ? NO_WORKER : null;
}

/**
 * Asks Temporal about an open run, and returns what it waits for. A workflow that was terminated or lost ran no
 * clean-up, so its run is closed here.
 */
export async function reconcile(services: Services, run: RunRow): Promise<string | null> {
  if (!isOpen(run.status)) return null;
  const fail = (cause: string): Promise<unknown> =>
    setStatus(
      services.db,
      run.id,
      'failed',
      { message: `${cause} "aeb retry ${run.id}" takes it on.`, isUserError: false },
      run.activeAt,
    );
  const isSettled = Date.now() - run.activeAt.getTime() > START_GRACE_MS;
  try {
    const described = await withDeadline(
      services,
      (temporal) => temporal.workflow.getHandle(run.id).describe(),
      DESCRIBE_DEADLINE_MS,
    );
    const { name } = described.status;
    if (name === 'RUNNING' || name === 'CONTINUED_AS_NEW') return waitingFor(described);
    const closedBeforeRetry = described.closeTime !== undefined && described.closeTime < run.activeAt;
    if (isSettled || !closedBeforeRetry)
      await fail(`Its workflow ended in Temporal as ${name.toLowerCase().replace('_', ' ')}.`);
    return null;
  } catch (error) {
    if (!(error instanceof WorkflowNotFoundError)) return 'Temporal, which does not answer';
    if (isSettled) await fail('Temporal has no workflow for this run.');
    return null;
  }
}

function awaitedReview({ id, progress }: RunRow): string | null {
  return progress.phase === 'review' ? `your review of ${progress.detail}: "aeb ui", or "aeb review ${id}"` : null;
}

/** From Postgres, so it needs no worker. With `askTemporal` it also finds out what the run is waiting for. */
export async function readState(services: Services, runId: string, askTemporal: boolean): Promise<RunState> {
  const { db } = services;
  const waiting = askTemporal ? await reconcile(services, await getRun(db, runId)) : null;
  const run = await getRun(db, runId);
  const searches = await roundSearchesOf(db, runId);
  return {
    ...summaryOf(run),
    progress: run.progress,
    generations: sum(searches.map(({ generation }) => generation)),
    queries: sum(searches.map(({ queries }) => queries)),
    waitingFor: run.status === 'running' ? (waiting ?? awaitedReview(run)) : null,
    error: run.error,
    notes: await notesOf(db, runId),
  };
}
