import { ActivityCancellationType, type ActivityOptions, proxyActivities } from '@temporalio/workflow';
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

/** The activities, with the line that Temporal's UI shows for the next call. */
export function activity(summary: string, options: Partial<ActivityOptions> = {}): EvaluationActivities {
  return proxyActivities<EvaluationActivities>({ ...OPTIONS, summary, ...options });
}

export function training(summary: string): TrainingActivities {
  return proxyActivities<TrainingActivities>({ ...OPTIONS, summary, taskQueue: TASK_QUEUES.train });
}
