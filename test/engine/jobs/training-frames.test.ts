import { expect, test } from 'vitest';
import { writeDemoSamples } from '../../../drill/demo.js';
import { loadConfig } from '../../../engine/config-file.js';
import { trainingBatch } from '../../../engine/jobs/training-frames.js';
import { folderWith } from '../../support/scratch-files.js';
import { DEMO } from '../../support/stack.js';
import { baselineOf, prepareWith } from '../support.js';

test("a classifier's frame marks the views that have left every part of the picture in its place", async () => {
  const config = { models: DEMO.model, data: writeDemoSamples(folderWith({}), 'test', 100), conditions: 'all' };
  const { engine, target, prepared } = await prepareWith({}, config);
  const plan = {
    baseline: await engine.store.putJson({ ...(await baselineOf(engine, target)), keys: [] }),
    dataset: target.dataset,
    config: await loadConfig({ config }),
    operators: prepared.operators,
    ...{ arm: 'hardened', seed: 0, batchSize: 6, changed: 4, views: 2, groupSize: 2, groups: 2 },
  };
  const noise = { operator: 'gaussian_noise', parameters: { sigma: 10 } };
  const turn = { operator: 'rotate', parameters: { angle: 10 } };
  const recipes = [
    [[noise], [noise, turn]],
    [[turn], []],
  ];
  const { inPlace } = (await trainingBatch(engine, { plan, step: 0, recipes })).arrays;
  expect([inPlace.shape, [...inPlace.data]]).toEqual([
    [2, 4],
    [1, 1, 0, 0, 0, 0, 1, 1],
  ]);
  const standard = await trainingBatch(engine, { plan: { ...plan, arm: 'standard', views: 0 }, step: 0, recipes: [] });
  expect(Object.keys(standard.arrays)).toEqual(['labels', 'clean/input', 'changed/input']);
});
