import { expect, test } from 'vitest';
import { figuresOf } from '../../../core/samples/outcomes.js';
import { range } from '../../../core/util/arrays.js';
import { measure } from '../../../engine/jobs/measure.js';
import { checkCleanPass } from '../../../engine/prepare/clean-checks.js';
import { taskOf } from '../../../tasks/index.js';
import { baselineOf, prepareWith } from '../../engine/support.js';
import { COLOURS, colourDetector, colouredBoxes } from '../../support/detector.js';
import { expectRefusal } from '../../support/scratch-files.js';

const PICTURES = 48;
const DATA = await colouredBoxes(PICTURES);
const LEVELS = { mean: 0, std: 1 };

async function prepared(model = {}, more = {}, file = colourDetector()) {
  const config = { task: 'detection', models: [{ path: 'model.onnx', ...model }], data: 'instances.json', ...more };
  const run = await prepareWith({ ...DATA, 'model.onnx': file }, config);
  return { ...run, baseline: await baselineOf(run.engine, run.target) };
}

test.each([0, 1])("the scale and the numbering of a detector's classes from %i are found by trial", async (first) => {
  const { target, baseline } = await prepared({ channelOrder: 'rgb', letterbox: 'centre' }, {}, colourDetector(first));
  expect(target.outputOf).toEqual(COLOURS.map((name, place) => [name, first + place]));
  expect(target.encoding).toMatchObject({ scale: 1 / 255, mean: [0], std: [1] });
  expect(taskOf(target).metrics(baseline)).toMatchObject({ map50: 1, recall: 1, precision: 1 });
});

test('boxes follow each kind of geometry, and what is covered or gone is no miss', async () => {
  const { engine, baseline } = await prepared({ ...LEVELS, letterbox: 'top-left' });
  const baselines = [await engine.store.putJson(baseline)];
  const flipsUnder = async (operator, parameters) => {
    const job = { baselines, recipe: { steps: [{ operator, parameters }] }, samples: range(PICTURES) };
    const { outcomes } = await measure(engine, { ...job, seed: 0, minFidelity: 0, includeWrong: false });
    return figuresOf(outcomes[0], baseline).flips;
  };
  const objects = baseline.parts.flat().length;
  for (const step of [
    ['mirror', { horizontal: 1, vertical: 1 }],
    ['rotate', { angle: 20 }],
    ['perspective', { yaw: 25, pitch: -20 }],
    ['scale', { change: -30 }],
  ])
    expect(await flipsUnder(...step), step[0]).toMatchObject({ count: 0, total: objects });
  for (const step of [
    ['shift', { right: 33, down: 0 }],
    ['cutout', { area: 25, x: 0, y: 50, aspect: 0.25, shade: 0 }],
  ]) {
    const { count, total } = await flipsUnder(...step);
    expect([count, total < 0.8 * objects], step[0]).toEqual([0, true]);
  }
  expect((await flipsUnder('exposure', { change: -3 })).value).toBeGreaterThan(0.3);
});

test('a wrong channel order that is stated gets a warning, and wrong classes stop the run', async () => {
  const model = { ...LEVELS, letterbox: false, labels: COLOURS };
  const { said } = await prepared(
    { ...model, channelOrder: 'bgr' },
    { data: { test: 'instances.json', minAccuracy: 0 } },
  );
  expect(said).toMatch(/does clearly better when it is fed otherwise than is stated: 64x64 RGB/);
  const misnamed = prepared({ ...model, labels: ['green', 'blue', 'red'] });
  await expectRefusal(
    misnamed.then(({ baseline }) => checkCleanPass(baseline, [])),
    /numbers its classes otherwise/,
  );
  await expectRefusal(prepared({ ...model, boxOrder: 'yxyx' }), /finds next to nothing.*"boxOrder"/);
});

test('a border that repeats objects, and a search for each sample, are refused', async () => {
  await expectRefusal(prepared({}, { conditions: { extends: 'camera', border: 'mirror' } }), /without their boxes/);
  await expectRefusal(prepared({}, { search: { mode: 'per-sample' } }), /counts objects/);
});
