import {
  ActivityCancellationType,
  type ActivityInterfaceFor,
  type ActivityOptions,
  proxyActivities,
} from '@temporalio/workflow';
import type { EvaluationActivities, TrainingActivities } from '../activities/index.js';
import { TASK_QUEUES } from '../core/run/temporal-names.js';

const OPTIONS: ActivityOptions = {
  // Work can take days, so heartbeats and not deadlines tell that a worker is gone.
  startToCloseTimeout: '30 days',
  heartbeatTimeout: '20 seconds',
  cancellationType: ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
  // About two hours of an outage. Activities give up on other faults much sooner.
  retry: {
    initialInterval: '500 milliseconds',
    backoffCoefficient: 1.5,
    maximumInterval: '10 seconds',
    maximumAttempts: 720,
  },
};

/** Makes the way to call a set of activities. `summary` is the line that Temporal's UI shows for the call. */
export function callerOf<T>(
  taskQueue: string,
): (summary: string, options?: Partial<ActivityOptions>) => ActivityInterfaceFor<T> {
  return (summary, options) => proxyActivities<T>({ ...OPTIONS, taskQueue, summary, ...options });
}

export const activity = callerOf<EvaluationActivities>(TASK_QUEUES.evaluate);
export const training = callerOf<TrainingActivities>(TASK_QUEUES.train);
