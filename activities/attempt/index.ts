import { setMaxListeners } from 'node:events';
import { Context } from '@temporalio/activity';
import type { Progress } from '../../core/run/run.js';
import { messageOf, UserError } from '../../core/util/errors.js';
import { shortList } from '../../core/util/format.js';
import { Outage } from '../../db/outage.js';
import { getRun, type RunRow, wasInterruptedWithin } from '../../db/runs.js';
import { damagedArtifactIn, diskFull, isDiskFull } from '../../db/store-errors.js';
import { recordNamespace } from '../../db/temporal-namespace.js';
import { Hang } from '../../system/programs/hang.js';
import { RunContext, type Services } from '../context.js';
import { repairRun } from '../run/repair.js';
import { type FailureCounts, failureCountsOf, failureOf } from './failures.js';
import { keepBeating } from './heartbeat.js';

/** Well within the heartbeat's time-out, which leaves room for clocks that differ. */
const FRESH_TASK_MS = 5000;
/** Time for the workflow to take a client's request and cancel the work. */
const CANCEL_EXPECTED_SECONDS = 10;

function expectsCancel(context?: RunContext): Promise<boolean> {
  return context ? wasInterruptedWithin(context.db, context.runId, CANCEL_EXPECTED_SECONDS) : Promise.resolve(false);
}

/** What is being worked on, to follow the name of an activity in a message. */
function subjectOf(context?: RunContext): string {
  if (!context) return '';
  const { detail } = context.details as Partial<Progress>;
  return ` of ${shortList(context.request.models.map(({ name }) => name))}${detail ? ` (${detail})` : ''}`;
}

/** Heartbeats while `work` runs, and tells Temporal which failures are worth another try. */
export async function asActivity<T>(
  work: (signal: AbortSignal, failures: FailureCounts) => Promise<T>,
  context: () => RunContext | undefined = () => undefined,
): Promise<T> {
  const activity = Context.current();
  const failures = failureCountsOf(activity);
  const stopBeating = keepBeating(
    activity,
    () => ({ ...context()?.details, ...failures }),
    () => expectsCancel(context()),
  );
  // When the activity ends, for whatever reason, the jobs that it still has waiting are dropped.
  const ended = new AbortController();
  setMaxListeners(0, ended.signal);
  activity.cancelled.catch((reason: unknown) => ended.abort(reason));
  try {
    return await work(ended.signal, failures);
  } catch (error) {
    throw failureOf(error, activity, subjectOf(context()));
  } finally {
    stopBeating();
    ended.abort();
  }
}

/** A run that another Temporal has taken over gets no more work from this one. A night's namespace is recorded here. */
async function checkOwnership(
  { db, ownNamespace, registerWithStore }: Services,
  { id, temporal }: RunRow,
): Promise<void> {
  await registerWithStore?.();
  if (!ownNamespace) return;
  if (!temporal) await recordNamespace(db, id, ownNamespace, false);
  else if (temporal.id !== ownNamespace.id)
    throw new UserError(`The run ${id} belongs to the Temporal at ${temporal.place}.`);
}

/**
 * A worker that wakes from a freeze finds tasks in its sockets that have long been given to another, such as to record
 * a cancel that was undone since. So Temporal has to confirm a task that is not fresh.
 */
async function confirmTask(): Promise<void> {
  const { client, info } = Context.current();
  if (Date.now() - info.currentAttemptScheduledTimestampMs < FRESH_TASK_MS) return;
  const task = { namespace: client.options.namespace, taskToken: info.taskToken };
  await client
    .withDeadline(Date.now() + FRESH_TASK_MS, () => client.workflowService.recordActivityTaskHeartbeat(task))
    .catch((error: unknown) => {
      throw new Outage(`Temporal does not confirm that this worker still has the task (${messageOf(error)}).`);
    });
}

/** The error to report. A damaged artifact that could be made again is only a fault, and so gets another try. */
async function afterRepair(context: RunContext, error: unknown): Promise<unknown> {
  const { db, store, run } = context;
  if (isDiskFull(error)) return diskFull(store.folder);
  if (error instanceof Hang) await context.note(`${error.message} It was ended.`, 'warning', 'hang');
  const damagedHash = damagedArtifactIn(error);
  if (!damagedHash) return error;
  const { lost } = await repairRun(
    { db, store, prepare: (request) => context.job('prepareWhole', request) },
    run,
    damagedHash,
  );
  if (lost.includes(damagedHash)) return error;
  await context.note(`The artifact ${damagedHash} was damaged, and has been made again. Check the disk.`, 'warning');
  return new Error(`The artifact ${damagedHash} was damaged.`);
}

/** Turns a function of a run's context into an activity that takes the run's id. */
export function forRun<A extends unknown[], T>(
  services: Services,
  work: (context: RunContext, ...args: A) => Promise<T>,
): (runId: string, ...args: A) => Promise<T> {
  return (runId, ...args) => {
    let context: RunContext | undefined;
    const start = async (signal: AbortSignal, { hangs }: FailureCounts): Promise<T> => {
      context = new RunContext(services, await getRun(services.db, runId), signal, hangs);
      // In this order, the run's revision is one under which the task was wanted.
      await confirmTask();
      await checkOwnership(services, context.run);
      try {
        return await work(context, ...args);
      } catch (error) {
        throw await afterRepair(context, error);
      }
    };
    return asActivity(start, () => context);
  };
}
