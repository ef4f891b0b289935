import { describe, expect, test } from 'vitest';
import { figuresOf } from '../../core/samples/outcomes.js';
import { NO_ANSWER } from '../../core/samples/scores.js';
import { passesClean } from '../../core/samples/target.js';
import { range } from '../../core/util/arrays.js';
import { loadConfig } from '../../engine/config-file.js';
import { measure } from '../../engine/jobs/measure.js';
import { attack } from '../../engine/jobs/scoring.js';
import { checkAccuracy, checkCleanPass } from '../../engine/prepare/clean-checks.js';
import { npyFile } from '../support/image-data.js';
import { classifier, node, onnxFile, pictures, pixelsOf, value, weight } from '../support/onnx-models.js';
import { expectRefusal } from '../support/scratch-files.js';
import { encoderModel, reviewTable, sentimentModel, tokenizerFiles } from '../support/text-models.js';
import { prepareTable, table, tableModel } from './model-support.js';
import { baselineOf, classFolders, cleanAccuracy, prepareIn, prepareWith, projectWith, within } from './support.js';

describe('NaN', () => {
  test('of one empty cell is wrong, even for class 0, and the run names its line and goes on', async () => {
    const { engine, target } = await prepareTable(tableModel(2), table([0, 1]).replace('\n0,0,0\n', '\n,0,0\n'));
    const baseline = await baselineOf(engine, target);
    expect([baseline.labels[0], baseline.predictions[0], baseline.margins[0]]).toEqual([0, NO_ANSWER, 0]);
    const notes = checkCleanPass(baseline, (await engine.datasets.open(target)).dataset.index.names);
    expect(notes).toMatchObject([
      { level: 'warning', text: expect.stringMatching(/NaN for 1 of the 160 clean samples: line 2\..*missingAs/) },
      { text: expect.stringContaining('clean accuracy 99.4%') },
    ]);
  });

  /** Answers class 0 for a picture whose mean red is at least 36 of 255, and NaN for a darker one. */
  const brittle = {
    'model.onnx': onnxFile({
      inputs: [value('image', 'float32', ['batch', 3, 8, 8])],
      weights: [
        weight('matrix', [3, 2], Float32Array.of(1, 0, 0, 0, 0, 0)),
        weight('biases', [2], Float32Array.of(-36 / 255, 0)),
      ],
      nodes: [
        node('ReduceMean', ['image'], 'colour', { axes: [2, 3], keepdims: 0 }),
        node('Gemm', ['colour', 'matrix', 'biases'], 'linear'),
        node('Sqrt', ['linear'], 'out'),
      ],
      outputs: [value('out', 'float32', ['batch', 2])],
    }),
  };

  test('of a black picture does not rule out the right preprocessing, and cannot flip without labels', async () => {
    const pixels = Buffer.concat(range(20).map((n) => (n === 0 ? new Uint8Array(192) : pixelsOf(0, n))));
    const files = {
      ...brittle,
      ...pictures({ classes: 1, numbers: range(20) }),
      'x_test.npy': npyFile('|u1', [20, 8, 8, 3], pixels),
    };
    const run = await prepareWith(files);
    expect(await cleanAccuracy(run)).toBe(0.95);
    const baseline = await baselineOf(run.engine, { ...run.target, unlabelled: true });
    expect(range(20).filter((sample) => !passesClean(baseline, sample))).toEqual([0]);
  });

  test('after a change is a flip from class 0, in a recipe and in the attack', async () => {
    const settings = { models: [{ path: 'model.onnx', mean: 0, std: 1 }], evaluation: true };
    const folder = projectWith({ ...brittle, ...pictures({ classes: 1, numbers: range(20) }) }, settings);
    const { engine, target } = await prepareIn(folder);
    const baseline = await baselineOf(engine, target);
    const order = { baselines: [await engine.store.putJson(baseline)], samples: range(20), seed: 0, minFidelity: 0 };
    const recipe = { steps: [{ operator: 'exposure', parameters: { change: -1 } }] };
    const [outcomes] = (await measure(engine, { ...order, recipe, includeWrong: false })).outcomes;
    expect(new Set(outcomes.predictions)).toEqual(new Set([NO_ANSWER]));
    expect(figuresOf(outcomes, baseline).flips?.value).toBe(1);

    const config = await loadConfig({ config: `${folder}/aeb.json` });
    const evaluation = config.evaluation as NonNullable<typeof config.evaluation>;
    const { results } = await attack(engine, { ...order, baseline: order.baselines[0], config, evaluation });
    // Class 1 never wins, so only NaN can break a sample.
    expect(results.some(({ broken }) => broken)).toBe(true);
  });
});

describe('chance on 98:2 data', () => {
  const labels = range(1000).map((n) => Number(n < 20));
  const alarms = (hits: number, wrong: number): number[] =>
    range(1000).map((n) => Number(n < hits || n >= 1000 - wrong));
  const prepared = () => prepareTable(tableModel(2), table(['ok', 'faulty']), { model: { labels: ['ok', 'faulty'] } });

  test('is 98%, and a model that raises its alarms blindly stops the run', async () => {
    const { target } = await prepared();
    for (const predictions of [alarms(0, 0), alarms(0, 15), alarms(2, 98)]) {
      expect(() => checkAccuracy({ target, labels, predictions })).toThrow(/near chance.*chance is 98\.0%.*"ok"/);
    }
  });

  test('stands beside the accuracy of a model that finds the rare class, by few alarms or by many', async () => {
    const { engine, target } = await prepared();
    const rest = {
      ...(await baselineOf(engine, target)),
      keys: range(1000),
      heldOut: range(1000).map((n) => n % 2 === 0),
    };
    for (const predictions of [alarms(2, 0), alarms(17, 200)]) {
      const [{ text }] = checkCleanPass({ ...rest, labels, predictions }, []);
      expect(text).toMatch(/clean accuracy .*, where chance is 98\.0%/);
    }
  });
});

describe('the label -1', () => {
  test.each<[string, number[], object]>([
    ['names it', [1, -1, 0], { labels: ['1', '-1', '0'] }],
    ['has an output for each label', [-1, 0, 1], {}],
  ])('is a class where the model %s', async (_, labels, model) => {
    const run = await prepareTable(tableModel(3), table(labels), { model });
    expect([run.prepared.data.samples, await cleanAccuracy(run)]).toEqual([160, 1]);
  });

  test('is a class of sentences whose model names it in id2label', async () => {
    const files = {
      ...sentimentModel(),
      ...tokenizerFiles({ id2label: { 0: '-1', 1: '1' } }),
      ...within('encoder', encoderModel()),
      'a.tsv': reviewTable(20).replaceAll('\t0\n', '\t-1\n'),
    };
    const run = await prepareWith(files, { domain: 'text', data: 'a.tsv', search: { similarityModel: 'encoder' } });
    expect([run.prepared.data.samples, await cleanAccuracy(run)]).toEqual([20, 1]);
    expect(run.said).toContain("by the model's class names: -1 → 0, 1 → 1");
  });

  test('otherwise marks a row without a label, which is set aside and listed', async () => {
    const run = await prepareTable(
      tableModel(2),
      table([0, 1], (n) => (n < 3 ? -1 : n % 2)),
    );
    expect([run.prepared.data.samples, await cleanAccuracy(run)]).toEqual([157, 1]);
    expect(run.said).toMatch(/Skipped 3 unreadable: line 2 \(it has no label\)/);
  });
});

test('a label column of measurements is refused as a regression', () =>
  expectRefusal(
    prepareTable(
      tableModel(2),
      table([0, 1], (n) => n / 4),
    ),
    /160 different numbers.*regression/,
  ));

test('an empty class folder keeps its place among the outputs', async () => {
  const trees = ['ash', 'birch', 'cedar', 'elm'];
  const named = Object.entries(await classFolders(4, 40))
    .map(([name, picture]) => [name.replace(/\d/, (label) => trees[Number(label)]), picture] as const)
    .filter(([name]) => !name.includes('birch'));
  const files = { ...classifier(), ...Object.fromEntries(named), 'images/birch/.gitkeep': '' };
  const run = await prepareWith(files, { data: 'images' });
  expect([run.target.classNames, await cleanAccuracy(run)]).toEqual([trees, 1]);
});
