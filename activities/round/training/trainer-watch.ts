import { duration } from '../../../core/util/format.js';
import { deadlineSeconds, Hang, StallClock, TICK_MS, UNREPORTED_WORK } from '../../../system/programs/hang.js';

/** Beside a compute job, a trainer has checkpoints and a model to write. */
const TRAINER_FACTOR = 3;

/** Notices a trainer that has stopped taking frames and making steps. */
export class TrainerWatch {
  /** While this is set, the trainer waits for the worker and its silence is not its own. */
  isStarved = false;
  private readonly clock: StallClock;
  private readonly timer: NodeJS.Timeout;
  private step: number | null = null;
  private hasReported = false;
  /** The longest time between two signs of progress. Null while it loads and makes its first step. */
  private slowestSeconds: number | null = null;

  constructor(group: number, leastSeconds: number, factor: number, onHang: (hang: Hang) => void) {
    this.clock = new StallClock(group, true);
    this.timer = setInterval(() => {
      if (this.isStarved) return;
      const { clock } = this;
      clock.tick(this.hasReported ? 1 : UNREPORTED_WORK);
      const deadline = clock.isFrozen
        ? leastSeconds
        : deadlineSeconds(TRAINER_FACTOR * leastSeconds, this.slowestSeconds);
      if (clock.seconds < deadline * factor) return;
      this.stop();
      const where = this.step === null ? 'before its "ready" event' : `after step ${this.step}`;
      onHang(
        new Hang(`The trainer ${clock.isFrozen ? 'was frozen' : 'hung'} for ${duration(clock.seconds)} ${where}.`),
      );
    }, TICK_MS).unref();
  }

  tookFrame(): void {
    if (this.slowestSeconds !== null) this.slowestSeconds = Math.max(this.slowestSeconds, this.clock.seconds);
    this.clock.reset();
  }

  /** A trainer that goes on reporting the same step makes no progress. */
  reached(step: number): void {
    if (this.step !== null && step <= this.step) return;
    if (this.step !== null) {
      this.hasReported = true;
      this.slowestSeconds ??= 0;
    }
    this.step = step;
    this.tookFrame();
  }

  stop(): void {
    clearInterval(this.timer);
  }
}
