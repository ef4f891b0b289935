import { expect, test } from 'vitest';
import { reproduceChange } from '../../engine/reproduce.js';
import { expectRefusal } from '../support/scratch-files.js';
import { DEMO } from '../support/stack.js';
import { baselineOf, prepareWith } from './support.js';

test('an example is made again though its fidelity differs in the last digit, and not if it differs more', async () => {
  const { engine, target } = await prepareWith({}, { models: DEMO.model, data: DEMO.test });
  const baseline = await engine.baselines.open(await engine.store.putJson(await baselineOf(engine, target, 4)));
  const recipe = { steps: [{ operator: 'gaussian_noise', parameters: { sigma: 8 } }] };
  const source = await engine.datasets.open(target);
  const [{ fidelity }] = await source.operators.change(await source.inputs([0], 0, baseline.donorsOf), recipe.steps);
  const scoredAt = (scored: number) =>
    reproduceChange(engine, baseline, 0, { sample: 0, change: { recipe }, fidelity: scored });

  expect(await scoredAt(fidelity + 1e-4)).toEqual(await scoredAt(fidelity));
  await expectRefusal(scoredAt(fidelity + 0.01), /operators have changed/);
});
