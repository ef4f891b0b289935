// Runs of other kinds than image classification. They differ in what they compute and store, and not in their services.

import type { StartOptions } from '../client/client.js';
import { Random } from '../core/util/random.js';
import { prepareExample } from '../examples/prepare-example.js';
import type { Fault, Kind, Stage } from './plan.js';

/** Their faults fall anywhere in the run. */
export const ONE_STAGE: Stage[] = [{ phase: 'prepare', round: 0 }];
const STRIKING: Kind[] = ['pause', 'kill-compute', 'kill-worker', 'kill-postgres'];

/** Settings on top of each example's own. */
const SETTINGS: Record<string, string[]> = {
  text: [
    'search={queries: 300, population: 8, finalists: 3, finalistSamples: 16, confirmSamples: 24, curveQueries: 0}',
  ],
  detection: ['search={queries: 2000, finalists: 3, confirmSamples: 100, curveQueries: 500}'],
  agent: ['tasks.survey=12', 'harden.rounds=1'],
};
export const OTHER_RUNS = Object.keys(SETTINGS);

export async function otherRun(name: string): Promise<StartOptions> {
  return { config: (await prepareExample(name)).config, set: SETTINGS[name] };
}

export function faultsForOtherRun(name: string, seed: number): Fault[] {
  const random = new Random('other run', name, seed);
  // All within the first three quarters, so that work is left after each.
  return random.shuffled(STRIKING).map((kind, place) => ({
    kind,
    stage: 0,
    share: (0.75 * (place + random.next())) / STRIKING.length,
    seed: random.uint32(),
  }));
}
