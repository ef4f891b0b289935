import { type Client, ScheduleNotFoundError, WorkflowNotFoundError } from '@temporalio/client';
import { inArray, sql } from 'drizzle-orm';
import { inputOf } from '../activities/upgrade.js';
import { COMPRESS_WORKFLOW, NIGHTLY_WORKFLOW, TASK_QUEUES, VERSION_MEMO } from '../core/run/temporal-names.js';
import { type Database, shortTransaction } from '../db/database.js';
import { findRun } from '../db/runs.js';
import { listSchedules } from '../db/schedules.js';
import { runs } from '../db/schema.js';
import type { RunInput } from '../workflows/lifecycle/index.js';
import type { Log } from './log.js';
import { workflowTypeOf } from './run-kinds.js';

const UPGRADE_LOCK = 0xaeb2;
const CALL_MS = 8000;

const isOlder = (memo?: Record<string, unknown>): boolean =>
  Number(memo?.aebWorkflowVersion ?? 1) < VERSION_MEMO.aebWorkflowVersion;

function unlessMissing(error: unknown): null {
  if (error instanceof WorkflowNotFoundError || error instanceof ScheduleNotFoundError) return null;
  throw error;
}

/** Has the schedule start this release's workflow, and returns the ids of its open nights. */
async function upgradeSchedule(temporal: Client, name: string): Promise<string[]> {
  const schedule = temporal.schedule.getHandle(name);
  let described = await schedule.describe();
  if (isOlder(described.action.memo)) {
    await schedule.update((old) => ({
      ...old,
      action: { ...old.action, workflowType: NIGHTLY_WORKFLOW, memo: VERSION_MEMO },
    }));
    // A night of the old kind may have begun until the update.
    described = await schedule.describe();
  }
  return described.info.runningActions.map(({ workflow }) => workflow.workflowId);
}

/** Temporal's list can lag behind, so the open runs and nights are named outright too. */
async function openWorkflows(temporal: Client, db: Database): Promise<Set<string>> {
  const ids = new Set<string>();
  for (const { name } of await listSchedules(db)) {
    for (const id of (await upgradeSchedule(temporal, name).catch(unlessMissing)) ?? []) ids.add(id);
  }
  const openRuns = db
    .select({ id: runs.id })
    .from(runs)
    .where(inArray(runs.status, ['running', 'paused']));
  for (const { id } of await openRuns) ids.add(id);
  const query = `ExecutionStatus = "Running" AND TaskQueue = "${TASK_QUEUES.evaluate}"`;
  for await (const { workflowId, parentExecution, memo } of temporal.workflow.list({ query })) {
    if (!parentExecution && isOlder(memo)) ids.add(workflowId);
  }
  return ids;
}

/** Temporal ends the old execution and starts the new one in one step, so a crash leaves the one or the other. */
async function restartIfOlder(temporal: Client, db: Database, workflowId: string): Promise<boolean> {
  const old = await temporal.workflow.getHandle(workflowId).describe();
  if (old.status.name !== 'RUNNING' || old.parentExecution || !isOlder(old.memo)) return false;
  const input = inputOf<RunInput>(await temporal.workflow.getHandle(workflowId, old.runId).fetchHistory()) ?? {};
  const { about, schedule } = input;
  const run = await findRun(db, workflowId);
  const isCompression = old.type === COMPRESS_WORKFLOW;
  const type = isCompression ? old.type : schedule ? NIGHTLY_WORKFLOW : run && workflowTypeOf(run);
  if (!type) return false;
  await temporal.workflow.start(type, {
    workflowId,
    workflowIdConflictPolicy: 'TERMINATE_EXISTING',
    taskQueue: TASK_QUEUES.evaluate,
    args: [isCompression ? input : ({ about, schedule, replaces: old.runId } satisfies RunInput)],
    memo: VERSION_MEMO,
    typedSearchAttributes: old.typedSearchAttributes.getAll().filter(({ key }) => key.name.startsWith('Aeb')),
    staticSummary: await old.staticSummary(),
    staticDetails: await old.staticDetails(),
  });
  return true;
}

/**
 * Restarts the open workflows of earlier releases, which this code cannot replay, and points schedules to this release's.
 * A restarted workflow finds its results stored. Call it before polling.
 */
export async function upgradeWorkflows(temporal: Client, db: Database, log: Log): Promise<void> {
  for (const workflowId of await openWorkflows(temporal, db)) {
    const wasRestarted = await shortTransaction(db, async (tx) => {
      // Or a worker that starts at the same time would replace the new execution in its turn.
      await tx.execute(sql`select pg_advisory_xact_lock(${UPGRADE_LOCK})`);
      return temporal
        .withDeadline(Date.now() + CALL_MS, () => restartIfOlder(temporal, tx, workflowId))
        .catch(unlessMissing);
    });
    if (wasRestarted)
      log('INFO', "An earlier release's workflow was restarted from its stored results.", { workflowId });
  }
}
