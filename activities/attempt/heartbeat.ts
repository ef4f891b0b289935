import type { Context } from '@temporalio/activity';

const LOOK_MS = 500;

/**
 * Sends two heartbeats in each time-out, since Temporal Cloud bills each. A cancel reaches an activity only with the
 * answer to one, so they come quickly while `expectsCancel`. Returns the way to stop.
 */
export function keepBeating(
  activity: Context,
  details: () => object,
  expectsCancel: () => Promise<boolean>,
): () => void {
  const everyMs = (activity.info.heartbeatTimeoutMs ?? Infinity) / 2;
  let [beatAt, isLooking, isStopped] = [performance.now(), false, false];
  const beat = (): void => {
    beatAt = performance.now();
    activity.heartbeat(details());
  };
  const timer = setInterval(async () => {
    // Before the look, so that a database that hangs holds up no heartbeat.
    if (performance.now() - beatAt >= everyMs) beat();
    if (isLooking) return;
    isLooking = true;
    const isUrgent = await expectsCancel().catch(() => false);
    isLooking = false;
    if (isUrgent && !isStopped) beat();
  }, LOOK_MS);
  return () => {
    isStopped = true;
    clearInterval(timer);
  };
}
