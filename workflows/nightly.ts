import { activity } from './activities.js';
import { type OpenRun, type RunEnding, type RunInput, runErrorOf, runLifecycle } from './lifecycle/index.js';
import { outline as harden } from './run.js';

const WEBHOOK_ATTEMPTS = 5;

/** What a schedule starts: a run that hardens the champion, and promotes the outcome if it passes the gate. */
export function nightly(input: RunInput & { schedule: string }): Promise<RunEnding> {
  return runLifecycle(input, {
    open: (run) => activity('Start from the champion').openNight(input.schedule, run.id),
    async outline(run) {
      await harden(run);
      await activity('Promote or refuse the candidate').judgeNight(run.id);
    },
    afterEnding: callWebhook,
  });
}

async function callWebhook({ id }: OpenRun): Promise<void> {
  await activity('Call the webhook', { retry: { maximumAttempts: WEBHOOK_ATTEMPTS } })
    .reportNight(id)
    .catch((failure: unknown) => activity('Note the failed webhook').warn(id, runErrorOf(failure).message));
}
