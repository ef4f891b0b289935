import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Output } from '../../tasks/task.js';
import type { BatchTuner } from './batch-tuner.js';

interface Call<T> {
  samples: T[];
  resolve(rows: Output[]): void;
  reject(error: unknown): void;
}

/**
 * Gives one model its callers' samples, one call after another. Calls that wait together share their batches, once the
 * tuner has seen that a batch does not affect this model's outputs.
 */
export class BatchQueue<T> {
  private readonly waiting: Call<T>[] = [];
  private isWorking = false;

  constructor(
    private readonly tuner: BatchTuner,
    private readonly run: (batch: T[]) => Promise<Output[]>,
  ) {}

  rows(samples: T[]): Promise<Output[]> {
    return new Promise((resolve, reject) => {
      this.waiting.push({ samples, resolve, reject });
      if (!this.isWorking) void this.work();
    });
  }

  private async work(): Promise<void> {
    this.isWorking = true;
    await nextTurn();
    while (this.waiting.length > 0) {
      const calls = this.waiting.splice(0, this.tuner.mayMix ? this.waiting.length : 1);
      try {
        const all = calls.flatMap(({ samples }) => samples);
        const rows = await this.tuner.run(all, this.run);
        for (const { samples, resolve } of calls) resolve(rows.splice(0, samples.length));
      } catch (error) {
        for (const { reject } of calls) reject(error);
      }
    }
    this.isWorking = false;
  }
}
