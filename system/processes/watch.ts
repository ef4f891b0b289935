import { duration } from '../../core/util/format.js';
import { deadlineSeconds, Hang, StallClock, TICK_MS, UNREPORTED_WORK } from '../programs/hang.js';
import type { ProgressFile } from './progress-file.js';

export interface HangLimit {
  /** The least time that a job may show no progress. */
  seconds: number;
  /** Multiplies the whole deadline. */
  factor: number;
  /** The job's own code may compute for any time. */
  isUnbounded?: boolean;
}

/** Calls `onHang` if a job shows no progress within its deadline. Returns the way to stop watching. */
export function watchJob(
  pid: number,
  file: ProgressFile,
  hangLimit: HangLimit,
  onHang: (hang: Hang) => void,
): () => void {
  const clock = new StallClock(pid);
  const ownWork = hangLimit.isUnbounded ? 0 : UNREPORTED_WORK;
  let seen: number | undefined;
  const timer = setInterval(() => {
    const { count, what, slowestSeconds } = file.read();
    if (count !== seen) clock.reset();
    else clock.tick(what ? 1 : ownWork);
    seen = count;
    const deadline = deadlineSeconds(hangLimit.seconds, what && !clock.isFrozen ? slowestSeconds : 0);
    if (clock.seconds < deadline * hangLimit.factor) return;
    clearInterval(timer);
    const time = duration(clock.seconds);
    onHang(
      new Hang(
        what && !clock.isFrozen
          ? `A compute process hung in ${what}, which gave no answer in ${time}. Most likely it loops or waits for ever.`
          : `A compute process ${clock.isFrozen ? 'was frozen' : 'made no progress'} for ${time}${what ? ` in ${what}` : ''}.`,
      ),
    );
  }, TICK_MS).unref();
  return () => clearInterval(timer);
}
