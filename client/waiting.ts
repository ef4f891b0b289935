import type { WorkflowExecutionDescription } from '@temporalio/client';
import { TASK_QUEUES } from '../core/run/temporal-names.js';
import { phasesAtWork } from '../db/runs.js';
import { type Services, withDeadline } from './backend.js';
import { LOOK_DEADLINE_MS, type WorkflowLookup } from './workflow-lookup.js';

export const NO_WORKER = 'a free worker: "aeb up" or "aeb worker" starts one';

/** Work that nobody has taken for this long has no free worker. */
const UNCLAIMED_SECONDS = 3;
/** An idle worker renews its poll each minute, and Temporal lists a dead one for five. */
const POLL_SECONDS = 75;
// Of Temporal's `PendingActivityState` and `TaskQueueType`.
const ACTIVITY_SCHEDULED = 1;
const ACTIVITY_QUEUE = 2;
const TRAINING_ACTIVITIES = ['train', 'checkTrainer'];

const secondsSince = (time?: { seconds?: unknown } | null): number => Date.now() / 1000 - Number(time?.seconds);

/** A worker does not poll while it trains, so then only the progress of its run tells of it. */
async function hasTrainingWorker(services: Services, runId: string): Promise<boolean> {
  if ((await phasesAtWork(services.db, runId, POLL_SECONDS)).includes('train')) return true;
  const { namespace } = services.stack.temporal;
  const queue = { namespace, taskQueue: { name: TASK_QUEUES.train }, taskQueueType: ACTIVITY_QUEUE };
  const { pollers } = await withDeadline(
    services,
    ({ workflowService }) => workflowService.describeTaskQueue(queue),
    LOOK_DEADLINE_MS,
  ).catch(() => ({ pollers: [] }));
  return pollers.some(({ lastAccessTime }) => secondsSince(lastAccessTime) < POLL_SECONDS);
}

/** A workflow and its open children, at any depth. One that closes meanwhile, or is not described in time, is left out. */
async function treeOf(services: Services, { raw }: WorkflowExecutionDescription): Promise<(typeof raw)[]> {
  const children = (raw.pendingChildren ?? []).map(({ workflowId }) =>
    withDeadline(services, ({ workflow }) => workflow.getHandle(workflowId ?? '').describe(), LOOK_DEADLINE_MS).then(
      (child) => treeOf(services, child),
      () => [],
    ),
  );
  return [raw, ...(await Promise.all(children)).flat()];
}

/** What keeps a running run from moving, as far as Temporal knows. */
export async function waitingFor(
  services: Services,
  { run, workflow, isUnanswered }: WorkflowLookup,
  quietSeconds: number,
): Promise<string | null> {
  if (isUnanswered) return 'Temporal, which does not answer';
  if (!workflow) return null;
  const tree = await treeOf(services, workflow);
  const pending = tree.flatMap(({ pendingActivities }) => pendingActivities ?? []);
  const unstarted = pending.filter(({ state }) => state === ACTIVITY_SCHEDULED);
  const retrying = unstarted.find(({ attempt, lastFailure }) => (attempt ?? 1) > 2 && lastFailure);
  if (retrying) return `another try (${retrying.attempt}) after: ${retrying.lastFailure?.message}`;
  // Work that queued behind the run's own is old at the moment when its turn comes.
  if (quietSeconds < UNCLAIMED_SECONDS) return null;
  const unclaimed =
    unstarted.length === pending.length &&
    unstarted.find(({ scheduledTime }) => secondsSince(scheduledTime) > UNCLAIMED_SECONDS);
  if (unclaimed && TRAINING_ACTIVITIES.includes(unclaimed.activityType?.name ?? '')) {
    return (await hasTrainingWorker(services, run.id))
      ? 'its turn on a training worker, which trains one model at a time'
      : 'a training worker: start one with "aeb worker --queue train"';
  }
  const isTaskUnclaimed = tree.some(
    ({ pendingWorkflowTask: task }) =>
      task && !task.startedTime && secondsSince(task.scheduledTime) > UNCLAIMED_SECONDS,
  );
  if (!unclaimed && !isTaskUnclaimed) return null;
  const isBusy = unclaimed && (await phasesAtWork(services.db, run.id, UNCLAIMED_SECONDS * 3)).length > 0;
  return isBusy ? 'its turn on a worker that is busy with other runs' : NO_WORKER;
}
