import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { figuresOf } from '../../core/samples/outcomes.js';
import { argmax } from '../../core/samples/scores.js';
import { range } from '../../core/util/arrays.js';
import { encodePng } from '../../domains/image/read/codec.js';
import { loadConfig } from '../../engine/config-file.js';
import { measure } from '../../engine/jobs/measure.js';
import { trainingBatch } from '../../engine/jobs/training-frames.js';
import { checkCleanPass } from '../../engine/prepare/clean-checks.js';
import { benchmarkFigures } from '../../report/benchmark-figures.js';
import { commonestConfusions } from '../../tasks/classes.js';
import { TASKS, taskOf } from '../../tasks/index.js';
import { limitedSlices } from '../../tasks/slices.js';
import { baselineOf, prepareWith } from '../engine/support.js';
import { node, onnxFile, value } from '../support/onnx-models.js';
import { expectRefusal } from '../support/scratch-files.js';

const SIDE = 32;
const TOLERANCE = 2 / SIDE;
const centreOf = (pixel: number): number => (pixel + 0.5) / SIDE;

/** Where is the bright dot? It has two output tensors, no classes, and a truth that moves. */
const locating = {
  name: 'locating',
  accepts: (domain) => domain === 'image',
  options: {},
  outputs: () => ['columns', 'rows'],
  classCount: () => 0,
  mapLabels: () => ({ outputOf: {}, classNames: [], note: 'A label is a column and a row.', hasWithheld: false }),
  truthsOf: (labels) => labels.map((label) => label.split('x').map((pixel) => centreOf(Number(pixel)))),
  asTruth: (point) => point,
  move: (point, geometry) => geometry.forward(point),
  decode: ({ tensors: { columns, rows } }) => [columns, rows].map(({ data }) => centreOf(argmax(data))),
  predict: (point) => point,
  confidence: () => 1,
  judge(answer, truth) {
    const distance = Math.hypot(answer[0] - truth[0], answer[1] - truth[1]);
    return { passed: distance <= TOLERANCE, margin: TOLERANCE - distance, error: Math.min(1, distance) };
  },
  describe: String,
  metrics: () => ({}),
  loss: () => ({ distillation: 0 }),
  truthArrays: (points) => ({ points: { data: Float32Array.from(points.flat()), shape: [points.length, 2] } }),
};

beforeAll(() => void TASKS.push(locating));
afterAll(() => void TASKS.pop());

async function dots(more: object = {}) {
  const model = onnxFile({
    inputs: [value('image', 'float32', [1, 3, SIDE, SIDE])],
    nodes: [
      node('ReduceMax', ['image'], 'columns', { axes: [1, 2], keepdims: 0 }),
      node('ReduceMax', ['image'], 'rows', { axes: [1, 3], keepdims: 0 }),
    ],
    outputs: ['columns', 'rows'].map((name) => value(name, 'float32', [1, SIDE])),
  });
  const pictures = range(24).map(async (n) => {
    const [x, y] = [8 + (n % 4), 9 + 2 * Math.floor(n / 4)];
    const data = new Uint8Array(3 * SIDE * SIDE).fill(255, 3 * (y * SIDE + x), 3 * (y * SIDE + x + 1));
    return [`images/${x}x${y}/${n}.png`, await encodePng({ width: SIDE, height: SIDE, channels: 3, data })];
  });
  const files = { 'model.onnx': model, ...Object.fromEntries(await Promise.all(pictures)) };
  const config = { task: 'locating', data: { test: 'images', cluster: false }, conditions: 'all', ...more };
  const { engine, target } = await prepareWith(files, config);
  const baseline = await baselineOf(engine, target);
  const hash = await engine.store.putJson(baseline);
  const outcomesUnder = async (operator: string, parameters: object) => {
    const recipe = { steps: [{ operator, parameters }] };
    const job = { baselines: [hash], recipe, samples: range(24), seed: 0, minFidelity: 0, includeWrong: true };
    return JSON.parse(JSON.stringify((await measure(engine, job)).outcomes[0]));
  };
  return { engine, baseline, outcomesUnder };
}

test('a new task is judged against its moved truth, and stored outcomes give the figures', async () => {
  const { baseline, outcomesUnder } = await dots();
  expect(checkCleanPass(baseline, [])).toEqual([{ level: 'info', text: expect.stringContaining('accuracy 100.0%') }]);
  const rotated = await outcomesUnder('rotate', { angle: 60 });
  expect(figuresOf(rotated, baseline).flips).toMatchObject({ count: 0, total: 24 });

  const { move } = locating;
  onTestFinished(() => void Object.assign(locating, { move }));
  locating.move = undefined;
  const unmoved = await outcomesUnder('rotate', { angle: 60 });
  expect(unmoved.predictions).toEqual(rotated.predictions);
  expect(figuresOf(unmoved, baseline).flips).toMatchObject({ count: 24, total: 24 });
  expect(commonestConfusions(unmoved, baseline)).toEqual({ errors: [], commonestAnswer: null });
  const confirmation = { challenge: { targets: [figuresOf(unmoved, baseline)] }, outcomes: [unmoved] };
  expect(benchmarkFigures([confirmation], [baseline], 48)).toMatchObject({ queriesPerFailure: 2, failureModes: null });
});

test.each([
  ['mirror', { horizontal: 1, vertical: 1 }],
  ['zoom', { width: 40, height: 10 }],
  ['shift', { right: 20, down: -10 }],
  ['perspective', { yaw: 30, pitch: -25 }],
  ['lens_distortion', { barrel: 60 }],
  ['lens_distortion', { barrel: -30 }],
])('the truth follows the pixels under %s %o', async (operator, parameters) => {
  const { engine, baseline } = await dots();
  // A mirrored border would show the dot twice.
  const source = await engine.datasets.open({ ...baseline.target, view: { ...baseline.target.view, border: 'black' } });
  const inputs = await source.inputs(range(24), 0, () => [0, 1]);
  for (const [i, { sample, geometry }] of (
    await source.operators.change(inputs, [{ operator, parameters }])
  ).entries()) {
    const brightest = Math.floor(argmax(sample.data) / 3);
    const [x, y] = geometry.forward(baseline.labels[i]);
    expect(Math.hypot(x * SIDE - 0.5 - (brightest % SIDE), y * SIDE - 0.5 - Math.floor(brightest / SIDE))).toBeLessThan(
      1,
    );
    expect(geometry.backward([x, y])).toEqual(baseline.labels[i].map((share) => expect.closeTo(share, 6)));
  }
});

test('a training frame holds the truths of the clean and of the changed samples, and the pictures that are only moved', async () => {
  const { engine, baseline } = await dots();
  const { specs } = await engine.datasets.operators(baseline.target);
  const plan = {
    baseline: await engine.store.putJson({ ...baseline, keys: [] }),
    dataset: baseline.target.dataset,
    config: await loadConfig({ config: { task: 'locating', models: 'model.onnx', data: 'images' } }),
    operators: specs,
    ...{ arm: 'hardened', seed: 0, batchSize: 16, changed: 16, views: 1, groupSize: 16, groups: 1 },
  };
  const recipes = [[[{ operator: 'mirror', parameters: { horizontal: 1, vertical: 0 } }]]];
  const { arrays } = await trainingBatch(engine, { plan, step: 0, recipes });
  expect([arrays.points.shape, arrays['changed/points'].shape]).toEqual([
    [16, 2],
    [1, 16, 2],
  ]);
  expect([...arrays['changed/points'].data]).toEqual(
    [...arrays.points.data].map((value, i) => expect.closeTo(i % 2 === 0 ? 1 - value : value, 5)),
  );
  const noise = { operator: 'gaussian_noise', parameters: { sigma: 10 } };
  const halves = { ...plan, groupSize: 8, groups: 2 };
  const noisy = await trainingBatch(engine, { plan: halves, step: 0, recipes: [[[noise], [noise, ...recipes[0][0]]]] });
  const mirrored = arrays['changed/image'].data.slice(8 * 3 * SIDE * SIDE);
  expect([...noisy.arrays.movedViews.data].map(Number)).toEqual(range(8, 8));
  expect(Buffer.from(noisy.arrays['moved/image'].data.buffer).equals(Buffer.from(mirrored.buffer))).toBe(true);
  const standard = { plan: { ...plan, arm: 'standard' }, step: 0, recipes: [] };
  await expectRefusal(trainingBatch(engine, standard), /harden\.controls/);
});

test('what needs classes is refused for a task without them', async () => {
  const { baseline } = await dots();
  expect(() => limitedSlices({ eachClass: { maxFlipRate: 0.1 } }, baseline)).toThrow(/no one class/);
  await expectRefusal(dots({ search: { select: ['class'] } }), /Take "class" out of search\.select/);
});

test("a target without a task has its domain's, and a task that the domain lacks is refused", () => {
  expect(['image', 'table', 'retrieval'].map((domain) => taskOf({ domain }).name)).toEqual([
    'classification',
    'classification',
    'ranking',
  ]);
  expect(() => taskOf({ domain: 'text', task: 'ranking' })).toThrow(/has no task "ranking".*classification/);
});

test('a ranker trains without PIAT unless its config names it', async () => {
  const lossWith = async (harden: object) => {
    const config = await loadConfig({
      config: { domain: 'retrieval', models: 'm', data: { test: 'a', train: 'b' }, harden },
    });
    return taskOf(config).loss(config.harden);
  };
  expect(await lossWith({})).toMatchObject({ loss: 'cross-entropy', distillation: 0 });
  expect(await lossWith({ loss: 'piat-kl', naturalShare: 0.3 })).toMatchObject({ loss: 'piat-kl', naturalShare: 0.3 });
});
