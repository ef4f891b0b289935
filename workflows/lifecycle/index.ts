import {
  ApplicationFailure,
  CancellationScope,
  CancelledFailure,
  continueAsNew,
  isCancellation,
} from '@temporalio/workflow';
import type { RunHeadline } from '../../activities/run/lifecycle.js';
import { isOpen, type RunError, type RunStatus } from '../../core/run/run.js';
import { FAILURE_TYPES } from '../../core/run/temporal-names.js';
import { activity } from '../activities.js';
import { HistoryFull, OpenRun, type RunInput, runErrorOf } from './open-run.js';

export { type ChildInput, RunLink, reviewedSignal, runChild } from './child.js';
export { type OpenRun, type RunInput, runErrorOf } from './open-run.js';

export type RunEnding = RunHeadline | { skipped: string };

export interface RunParts {
  /** Makes the run's row, where no client has. It may give a reason why the run is not to take place. */
  open?(run: OpenRun): Promise<string | null>;
  /** Starts over after a pause or a change, so all its work is in stages, or harmless to repeat. */
  outline(run: OpenRun): Promise<void>;
  /** Follows the record of the ending, whichever it is. */
  afterEnding?(run: OpenRun): Promise<void>;
}

/**
 * The life of a run of any kind: pauses, changes, a bounded history, and the record of how it ended. The run's id is
 * the workflow's.
 */
export async function runLifecycle(input: RunInput, { open, outline, afterEnding }: RunParts): Promise<RunEnding> {
  const run = new OpenRun(input);
  const close = (status: RunStatus, error: RunError | null = null): Promise<RunHeadline> =>
    CancellationScope.nonCancellable(async () => {
      await run.end();
      run.show({ phase: status });
      if (run.swap)
        await activity('Note an unused model').warn(
          run.id,
          'A model was not swapped in: no round began after it came.',
        );
      const headline = await activity(`Record the run as ${status}`).recordEnding(run.id, status, error);
      await afterEnding?.(run);
      return headline;
    });

  try {
    if (input.replaces) {
      const left = await activity("Take over from an earlier release's workflow").takeOver(run.id, input.replaces);
      run.inherit(left);
      if (left.status && !isOpen(left.status)) return await close(left.status);
    }
    const skipped = await open?.(run);
    if (skipped) return { skipped };
    await run.complete(() => outline(run));
  } catch (error) {
    const next = error instanceof HistoryFull && (await run.handOver());
    // Looked at after the hand-over, since a cancel does not carry over into a new history.
    if (CancellationScope.current().consideredCancelled) {
      await close('cancelled');
      throw isCancellation(error) ? error : new CancelledFailure('The run was cancelled.');
    }
    if (next) await continueAsNew(next);
    const cause = runErrorOf(error);
    await close('failed', cause);
    throw ApplicationFailure.nonRetryable(cause.message, FAILURE_TYPES[cause.isUserError ? 'user' : 'fault']);
  }
  return close('completed');
}
