import { expect, test } from 'vitest';
import { remake } from '../../../client/report/examples.js';
import { baselineOf, prepareWith } from '../../engine/support.js';
import { expectRefusal } from '../../support/scratch-files.js';
import { DEMO } from '../../support/stack.js';

test('an example is made again though its fidelity differs in the last digit, and not if it differs more', async () => {
  const { lab, target } = await prepareWith({}, { models: DEMO.model, data: DEMO.test });
  const baseline = await lab.baseline(await lab.store.putJson(await baselineOf(lab, target, 4)));
  const recipe = { steps: [{ operator: 'gaussian_noise', parameters: { sigma: 8 } }] };
  const source = await lab.samples(target);
  const [{ fidelity }] = await source.operators.change(source.inputs([0], 0, baseline.donorsOf), recipe.steps);
  const scoredAt = (scored: number) =>
    remake(
      lab,
      { baselines: [baseline], recipe, seed: 0 },
      { target: 0, sample: 0, prediction: 1, flipped: true, fidelity: scored },
    );

  expect(await scoredAt(fidelity + 1e-4)).toEqual({ ...(await scoredAt(fidelity)), fidelity: fidelity + 1e-4 });
  await expectRefusal(scoredAt(fidelity + 0.01), /operators have changed/);
});
