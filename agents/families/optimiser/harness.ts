import { clamp, sum } from '../../../core/util/arrays.js';
import { deriveSeed } from '../../../core/util/random.js';
import { type Outcome, ProgramFailure, runSandboxed } from '../../sandbox/index.js';
import { type Bounds, type Instance, objectiveOf } from './functions.js';

/** One crossing into the sandbox for each evaluation. */
const DRIVER = `{
  let optimiser;
  globalThis.harnessStart = (bounds) => (optimiser = createOptimiser(bounds)).ask();
  globalThis.harnessStep = (point, value) => (optimiser.tell(point, value), optimiser.ask());
}`;

/** The mean over evaluations of how many of ten orders of magnitude, from 100 down, the best regret so far has fallen. */
export function anytimeScore(regrets: number[]): number {
  let best = Number.POSITIVE_INFINITY;
  const scores = regrets.map((regret) => {
    best = Math.min(best, regret);
    return clamp((2 - Math.log10(best)) / 10, 0, 1);
  });
  return sum(scores) / scores.length;
}

function pointIn(asked: unknown, { dimensions, low, high }: Bounds): number[] {
  if (Array.isArray(asked) && asked.length === dimensions && asked.every(Number.isFinite)) {
    return asked.map((x) => clamp(x, low, high));
  }
  throw new ProgramFailure(`ask() returned ${JSON.stringify(asked).slice(0, 100)}, not ${dimensions} finite numbers.`);
}

/** The mean score over the instances. The functions and the count of evaluations stay outside the sandbox. */
export async function scoreOptimiser(code: string, bounds: Bounds, instances: Instance[]): Promise<Outcome<number>> {
  const scores: number[] = [];
  for (const instance of instances) {
    const { least, regret } = objectiveOf(instance, bounds);
    const outcome = await runSandboxed(
      code,
      (call) => {
        let point = pointIn(call('harnessStart', bounds), bounds);
        const regrets = [regret(point)];
        while (regrets.length < bounds.evaluations) {
          point = pointIn(call('harnessStep', point, least + regrets[regrets.length - 1]), bounds);
          regrets.push(regret(point));
        }
        return anytimeScore(regrets);
      },
      { setup: DRIVER, seed: deriveSeed('optimiser', instance.seed) },
    );
    if ('failure' in outcome) return outcome;
    scores.push(outcome.value);
  }
  return { value: sum(scores) / scores.length };
}
