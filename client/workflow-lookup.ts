import { type WorkflowExecutionDescription, WorkflowNotFoundError } from '@temporalio/client';
import { isOpen } from '../core/run/run.js';
import { databaseId } from '../db/database.js';
import { findRun, type RunRow } from '../db/runs.js';
import { type Services, withDeadline } from './backend.js';

/** What Temporal says of a run. */
export interface WorkflowLookup {
  run: RunRow;
  /** While its workflow is open. */
  workflow?: WorkflowExecutionDescription;
  /** Its workflow is gone, so `run` is failed although the stored row is open. */
  isLost?: boolean;
  /** The run belongs to this other Temporal, so the one at hand knows nothing of it. */
  otherTemporal?: string;
  isUnanswered?: boolean;
}

export const LOOK_DEADLINE_MS = 2000;
/** Between a run's row and its workflow there is a moment in which Temporal does not know it yet. */
const START_GRACE_MS = 30_000;

async function lost({ db }: Services, seen: RunRow, cause: string, endedAt = seen.progressAt): Promise<WorkflowLookup> {
  // The workflow may have ended in good order, or been retried, since the row was read.
  const run = (await findRun(db, seen.id)) ?? seen;
  if (!isOpen(run.status) || run.activeAt.getTime() !== seen.activeAt.getTime()) return { run };
  const error = { message: `${cause} "aeb retry ${run.id}" takes it on.`, isUserError: false };
  return { run: { ...run, status: 'failed', error, endedAt }, isLost: true };
}

/** Asks Temporal about an open run, and writes nothing. */
export async function lookUpWorkflow(services: Services, run: RunRow): Promise<WorkflowLookup> {
  if (!isOpen(run.status)) return { run };
  const here = await services.temporalName(LOOK_DEADLINE_MS).catch(() => null);
  if (!here) return { run, isUnanswered: true };
  const tie = run.temporal;
  if (tie && tie.id !== here.id) {
    if (tie.database !== (await databaseId(services.db)))
      return lost(services, run, 'The run was open when its database was copied, and this Temporal does not know it.');
    if (tie.place !== here.place) return { run, otherTemporal: tie.place };
    return lost(services, run, 'Temporal was set up anew, and has no workflow for this run.');
  }
  const isSettled = Date.now() - run.activeAt.getTime() > START_GRACE_MS;
  let workflow: WorkflowExecutionDescription;
  try {
    workflow = await withDeadline(
      services,
      (temporal) => temporal.workflow.getHandle(run.id).describe(),
      LOOK_DEADLINE_MS,
    );
  } catch (error) {
    if (!(error instanceof WorkflowNotFoundError)) return { run, isUnanswered: true };
    const doubt = tie ? '' : ' If it was started in another, set TEMPORAL_ADDRESS. If not,';
    return isSettled ? lost(services, run, `Temporal has no workflow for this run.${doubt}`) : { run };
  }
  const { status, closeTime } = workflow;
  if (status.name === 'RUNNING' || status.name === 'CONTINUED_AS_NEW') return { run, workflow };
  if (!isSettled && closeTime !== undefined && closeTime < run.activeAt) return { run };
  const ending = status.name.toLowerCase().replace('_', ' ');
  return lost(services, run, `Its workflow ended in Temporal as ${ending}.`, closeTime);
}
