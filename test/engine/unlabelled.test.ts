import { expect, test } from 'vitest';
import { range } from '../../core/util/arrays.js';
import { cleanPass } from '../../engine/jobs/scoring.js';
import { checkCleanPass } from '../../engine/prepare/clean-checks.js';
import { accuracyOf } from '../../tasks/classification/label-fit.js';
import { classifier, node, pictures, value, weight } from '../support/onnx-models.js';
import { expectRefusal } from '../support/scratch-files.js';
import { sharedPath, testWithData } from '../support/shared-data.js';
import { DEMO } from '../support/stack.js';
import { prepareTable, table, tableModel } from './model-support.js';
import { baselineOf, prepareWith } from './support.js';

const withheld = table([0, 1], () => -1);

test("the model's clean predictions stand for the labels, and no note speaks of accuracy", async () => {
  const { engine, target, said } = await prepareTable(tableModel(2), withheld);
  const baseline = await baselineOf(engine, target);
  expect([target.unlabelled, baseline.labels]).toEqual([true, range(160).map((n) => n % 2)]);
  const all = [said, ...checkCleanPass(baseline, []).map(({ text }) => text)].join('\n');
  expect(all).toContain('a flip is a changed prediction');
  expect(all).not.toMatch(/accura/i);
});

test.each<[string, object, RegExp]>([
  ['harden', { data: { train: 'b.csv' }, more: { harden: true } }, /harden needs labels, and .*a\.csv has none/],
  ['a least accuracy', { data: { minAccuracy: 0.5 } }, /data.minAccuracy needs labels/],
  ['a labelled file beside it', { data: { test: ['a.csv', 'b.csv'] } }, /a\.csv has no labels, but .*b\.csv has/],
  ['data.labelled: true', { data: { labelled: true } }, /data.labelled is true/],
  ['an outside set without labels', { more: { evaluation: { outside: 'a.csv' } } }, /measures accuracy/],
])('unlabelled data with %s is refused', (_, settings, message) =>
  expectRefusal(prepareTable(tableModel(2), withheld, { ...settings, files: { 'b.csv': table([0, 1]) } }), message),
);

test('one unbounded score may be a quantity, so its reading has to be stated', async () => {
  const model = tableModel(2, {
    weights: [weight('second', [1], BigInt64Array.of(1n))],
    nodes: [node('Gather', ['scores', 'second'], 'out', { axis: 1 })],
    outputs: [value('out', 'float32', ['rows', 1])],
  });
  await expectRefusal(prepareTable(model, withheld), /may be a quantity.*binary-logit/);
  const { target } = await prepareTable(model, withheld, { model: { scores: 'binary-logit' } });
  expect(target.unlabelled).toBe(true);
});

const fedAs = (model: object) => ({
  models: [{ path: 'model.onnx', ...model }],
  data: { test: 'x_test.npy', labelled: false },
});

test('a model that gives one answer to everything stops the run, unless that is expected', async () => {
  const { engine, target } = await prepareWith(
    { ...classifier(), ...pictures() },
    fedAs({ scale: 1, mean: 0, std: 1 }),
  );
  const baseline = await baselineOf(engine, target);
  const constant = { ...baseline, labels: baseline.labels.map(() => 2), predictions: baseline.labels.map(() => 2) };
  expect(() => checkCleanPass(constant, [])).toThrow(/answers "2" for every one of 80 samples.*scale 1,/);
  expect(checkCleanPass(constant, [], 0)).toHaveLength(1);
});

test('stated preprocessing is used without a warning', async () => {
  const { notes } = await prepareWith({ ...classifier(), ...pictures() }, fedAs({ mean: 0, std: 1 }));
  expect(notes.filter(({ text }) => text.includes('guess'))).toEqual([]);
});

test('samples of a few classes give no ground for a guess', () =>
  expectRefusal(
    prepareWith({ ...classifier({ classes: 10 }), ...pictures({ classes: 1 }) }, fedAs({})),
    /(cannot tell how to feed|answers "\d" for every one).*scale, mean and std/,
  ));

/** The accuracy on the first 500 samples under the preprocessing that is guessed without their labels. */
async function guessed(model: string, path: string): Promise<{ accuracy: number; warnings: string }> {
  const { engine, target, notes } = await prepareWith({}, { models: model, data: { test: path, labelled: false } });
  const source = await (await engine.datasets.open(target)).domain.read.open(path, { groups: [] } as never);
  const labels: number[] = [];
  for await (const { label } of source.records()) if (labels.push(Number(label)) === 500) break;
  const { predictions } = await cleanPass(engine, { target, samples: range(500) });
  const warnings = notes.flatMap(({ level, text }) => (level === 'warning' ? text : [])).join('\n');
  return { accuracy: accuracyOf(labels, predictions), warnings };
}

test("the demo model's preprocessing is found without labels, and a warning names it", async () => {
  const { accuracy, warnings } = await guessed(DEMO.model, DEMO.test);
  expect(accuracy).toBeGreaterThan(0.85);
  expect(warnings).toMatch(/guess among \d+: .*mean \[0\], std \[1\].*State the normalisation/);
});

testWithData('a weak model, which raw pixels make sure of nonsense, is still fed as it was trained', async () => {
  const model = sharedPath('models/third-party/cifar10_small.onnx');
  expect((await guessed(model, sharedPath('cifar10/test_first5000.bin.gz'))).accuracy).toBeGreaterThan(0.56);
});
