import type { TrialResult } from '../../core/search/racing/trials.js';
import { together } from '../../core/util/together.js';
import type { Engine } from '../engine.js';
import { runTrial, type TrialJob } from './measure.js';

export interface Scored {
  results: TrialResult[];
  /** CPU time, which other work on the machine does not lengthen. */
  seconds: number;
}

/** Several trials in one job, since a small trial takes little longer than its way to a process and back. */
export async function runTrials(
  engine: Engine<'models' | 'datasets' | 'baselines'>,
  jobs: TrialJob[],
): Promise<Scored> {
  // Loading comes once, and says nothing of what the next generation will take.
  for (const hash of jobs[0]?.baselines ?? []) {
    const { target } = await engine.baselines.open(hash);
    await Promise.all([engine.datasets.open(target), engine.models.predictor(target)]);
  }
  const before = process.cpuUsage();
  // Side by side, all their changes are made while that code is in the CPU's cache, and small trials fill a batch.
  const results = await together(jobs.map((job) => runTrial(engine, job)));
  const { user, system } = process.cpuUsage(before);
  return { results, seconds: (user + system) / 1e6 };
}
