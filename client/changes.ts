import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  ApplicationFailure,
  WorkflowNotFoundError,
  WorkflowUpdateFailedError,
  WorkflowUpdateRPCTimeoutOrCancelledError,
} from '@temporalio/client';
import { commitChange } from '../activities/run/changes/apply.js';
import { type Change, problemWith } from '../core/run/changes.js';
import { isOpen } from '../core/run/run.js';
import { CHANGE_UPDATE, FAILURE_TYPES } from '../core/run/temporal-names.js';
import { UserError } from '../core/util/errors.js';
import { authoriseChange } from '../db/changes.js';
import { announceInterruption, getRun, type RunRow } from '../db/runs.js';
import { reviseRunConfig } from '../worker/run-kinds.js';
import { type Backend, type Services, withDeadline } from './backend.js';
import { reconcile } from './status.js';
import { awaitClosing, restartWorkflow } from './workflow.js';

const ACCEPT_DEADLINE_MS = 30_000;
const ENDING_POLL_MS = 250;

function rootFailure(error: unknown): ApplicationFailure | undefined {
  if (error instanceof ApplicationFailure) return error;
  return error instanceof Error ? rootFailure(error.cause) : undefined;
}

/** Null if the workflow has ended or is just ending. */
async function update(services: Services, runId: string, updateId: string, change: Change): Promise<string | null> {
  try {
    const accepted = await withDeadline(
      services,
      (temporal) =>
        temporal.workflow
          .getHandle(runId)
          .startUpdate<string, [Change]>(CHANGE_UPDATE, { args: [change], updateId, waitForStage: 'ACCEPTED' }),
      ACCEPT_DEADLINE_MS,
    );
    return await accepted.result();
  } catch (error) {
    const failure = error instanceof WorkflowUpdateFailedError ? rootFailure(error) : undefined;
    if (error instanceof WorkflowNotFoundError || failure?.type === FAILURE_TYPES.ending) return null;
    if (failure)
      throw failure.type === FAILURE_TYPES.user ? new UserError(failure.message) : new Error(failure.message);
    if (!(error instanceof WorkflowUpdateRPCTimeoutOrCancelledError)) throw error;
    throw new Error(
      `No worker took the change to ${runId}. "aeb up" starts one; "aeb result ${runId}" lists the changes that were made.`,
    );
  }
}

/** An open run gets the change as a workflow update. One that has ended can still be reviewed and extended. */
export async function changeRun(backend: Backend, runId: string, change: Change): Promise<string> {
  const problem = problemWith(change);
  if (problem) throw new UserError(problem);
  const services = await backend.services();
  const id = randomUUID();
  const current = async (): Promise<RunRow> => reconcile(services, await getRun(services.db, runId));
  let run = await current();
  while (isOpen(run.status)) {
    if (change.kind !== 'review') await announceInterruption(services.db, runId);
    if (change.kind === 'target') await authoriseChange(services.db, runId, change);
    const description = await update(services, runId, id, change);
    if (description !== null) return description;
    await sleep(ENDING_POLL_MS);
    run = await current();
  }
  if (change.kind === 'review') return commitChange(services.db, runId, id, change, reviseRunConfig);
  if (change.kind !== 'extend')
    throw new UserError(`The run ${runId} is ${run.status}. "aeb extend ${runId}" takes it up again; change it then.`);
  if (run.schedule && run.status === 'completed') {
    throw new UserError(
      `The night ${runId} has had its verdict. "aeb schedule trigger ${run.schedule}" starts another.`,
    );
  }
  // Before the change, so that a refusal leaves the run as it is.
  await backend.servicesForWork();
  await awaitClosing(services, runId);
  const description = await commitChange(services.db, runId, id, change, reviseRunConfig);
  await restartWorkflow(services, runId);
  return description;
}
