import type { TrialResult } from '../core/search/search.js';
import { together } from '../core/util/together.js';
import type { Lab } from './lab.js';
import { runTrial, type TrialOrder } from './measure.js';

export interface Scored {
  results: TrialResult[];
  /** CPU time, which other work on the machine does not stretch. */
  seconds: number;
}

/** Several trials in one job, since a small trial takes little longer than its way to a process and back. */
export async function runTrials(lab: Lab, orders: TrialOrder[]): Promise<Scored> {
  // Loading comes once, and says nothing of what the next generation will take.
  for (const hash of orders[0]?.baselines ?? []) {
    const { target } = await lab.baseline(hash);
    await Promise.all([lab.samples(target), lab.connection(target)]);
  }
  const before = process.cpuUsage();
  // Side by side, all their changes are made while that code is in the CPU's cache, and small trials fill a batch.
  const results = await together(orders.map((order) => runTrial(lab, order)));
  const { user, system } = process.cpuUsage(before);
  return { results, seconds: (user + system) / 1e6 };
}
