import { hostname } from 'node:os';
import { ApplicationFailure, type Context } from '@temporalio/activity';
import { FAILURE_TYPES } from '../../core/run/temporal-names.js';
import { messageOf, UserError } from '../../core/util/errors.js';
import { isOutage, withoutQuery } from '../../db/outage.js';
import { Hang } from '../../system/programs/hang.js';

/** What an activity's earlier attempts died of. Temporal's own count includes those lost to outages and restarts. */
export interface FailureCounts {
  faults: number;
  /** Those of the faults that were hangs. */
  hangs: number;
}

/** A fault that is no outage and keeps coming back is a defect, which more tries will not cure. */
const MOST_FAULTS = 6;
const MOST_HANGS = 3;

export function failureCountsOf({ info }: Context): FailureCounts {
  return { faults: info.heartbeatDetails?.faults ?? 0, hangs: info.heartbeatDetails?.hangs ?? 0 };
}

/** For the last failure, which is all that the run's user sees. */
function finalMessage(activity: Context, subject: string, message: string, { faults, hangs }: FailureCounts): string {
  const name = activity.info.activityType.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`);
  const slow = hangs >= MOST_HANGS ? " If it is only slow, raise the worker's AEB_HANG_SECONDS." : '';
  const log = process.env.AEB_WORKER_LOG ?? `the standard error of the worker ${process.pid}`;
  const sentence = /[.!?]$/.test(message) ? message : `${message}.`;
  return `The activity "${name}"${subject} failed ${faults} times. ${sentence}${slow} The log is ${log} on ${hostname()}.`;
}

/** Tells Temporal whether a failure is worth another try. `subject` says what the activity was working on. */
export function failureOf(error: unknown, activity: Context, subject: string): unknown {
  if (activity.cancellationSignal.aborted) return activity.cancellationSignal.reason;
  if (error instanceof UserError) return ApplicationFailure.nonRetryable(error.message, FAILURE_TYPES.user);
  const earlier = failureCountsOf(activity);
  const failures = {
    faults: earlier.faults + Number(!isOutage(error)),
    hangs: earlier.hangs + Number(error instanceof Hang),
  };
  activity.heartbeat(failures);
  const cause = withoutQuery(error);
  const message = messageOf(cause).slice(0, 4000) || String(cause);
  const isLast = failures.faults >= MOST_FAULTS || failures.hangs >= MOST_HANGS;
  return ApplicationFailure.create({
    message: isLast ? finalMessage(activity, subject, message, failures) : message,
    type: isOutage(error) ? FAILURE_TYPES.outage : FAILURE_TYPES.fault,
    nonRetryable: isLast,
    cause: cause instanceof Error ? cause : undefined,
  });
}
