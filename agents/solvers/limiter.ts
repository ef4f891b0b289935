import { setTimeout as sleep } from 'node:timers/promises';

/** Lets so many pieces of work go on at once, in the order in which they come, and spaces their starts. */
export class Limiter {
  private running = 0;
  private readonly waiting: (() => void)[] = [];
  private nextStartAt = 0;

  constructor(
    private readonly concurrency: number,
    private readonly perMinute = Infinity,
  ) {}

  /** Nothing starts for so long. */
  hold(ms: number): void {
    this.nextStartAt = Math.max(this.nextStartAt, performance.now() + ms);
  }

  async run<T>(work: () => Promise<T>, signal: AbortSignal): Promise<T> {
    await this.enter(signal);
    try {
      while (performance.now() < this.nextStartAt) await sleep(this.nextStartAt - performance.now(), null, { signal });
      this.hold(60_000 / this.perMinute);
      return await work();
    } finally {
      const next = this.waiting.shift();
      if (next) next();
      else this.running--;
    }
  }

  private async enter(signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    if (this.running < this.concurrency) {
      this.running++;
      return;
    }
    await new Promise<void>((resolve, reject) => {
      const leave = (): void => {
        this.waiting.splice(this.waiting.indexOf(admit), 1);
        reject(signal.reason);
      };
      const admit = (): void => {
        signal.removeEventListener('abort', leave);
        resolve();
      };
      signal.addEventListener('abort', leave, { once: true });
      this.waiting.push(admit);
    });
  }
}
