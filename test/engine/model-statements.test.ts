import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { range } from '../../core/util/arrays.js';
import { cleanProbabilities } from '../../engine/jobs/scoring.js';
import { ELEMENT, node, value, weight } from '../support/onnx-models.js';
import { expectRefusal } from '../support/scratch-files.js';
import { sharedPath, testWithData } from '../support/shared-data.js';
import { repoPath } from '../support/stack.js';
import { prepareTable, table, tableModel } from './model-support.js';
import { baselineOf, cleanAccuracy, prepareWith } from './support.js';

const scikit = (name: string): Uint8Array => readFileSync(repoPath('test/fixtures/scikit', `${name}.onnx`));
const beside = (config: object) => ({ files: { 'config.json': JSON.stringify(config) } });
const scalar = (name: string, number: number) => weight(name, [1], Float32Array.of(number));
/** Not in text order, so that only the names can map them. */
const TREES = ['oak', "bird's cherry", 'ash'];

describe('class names', () => {
  test.each<[string, Record<string, string>]>([
    ['Ultralytics', { task: 'classify', names: `{0: 'oak', 1: "bird's cherry", 2: 'ash'}` }],
    ['a JSON list', { class_names: JSON.stringify(TREES) }],
    ['a map from name to index', { classes: `{"ash": 2, "oak": 0, "bird's cherry": 1}` }],
    ['commas', { labels: TREES.join(', ') }],
  ])('are read from ONNX metadata as %s writes them', async (_, metadata) => {
    const run = await prepareTable(tableModel(3, { metadata }), table(TREES));
    expect([run.target.classNames, await cleanAccuracy(run)]).toEqual([TREES, 1]);
  });

  test.each<[string, object]>([
    ['id2label', { id2label: { ...TREES }, problem_type: 'single_label_classification' }],
    ['label2id', { label2id: { ash: 2, oak: 0, "bird's cherry": 1 } }],
    ['label_names', { architecture: 'resnet18', label_names: TREES }],
    ['pretrained_cfg', { pretrained_cfg: { label_names: TREES } }],
  ])("are read from config.json's %s", async (_, config) => {
    expect(await cleanAccuracy(await prepareTable(tableModel(3), table(TREES), beside(config)))).toBe(1);
  });

  test("that the user gives come before the model's own", async () => {
    const model = tableModel(3, { metadata: { names: "['a', 'b', 'c']" } });
    expect((await prepareTable(model, table(TREES), { model: { labels: TREES } })).target.classNames).toEqual(TREES);
  });
});

describe("a model's own label", () => {
  test.each<[string, (string | number)[]]>([
    ['svc', [0, 1]],
    ['svc-named', ['no', 'yes']],
    ['svc-pairs', [0, 1, 2, 3]],
  ])('decides the class of %s, whose scores point elsewhere', async (name, labels) => {
    const run = await prepareTable(scikit(name), table(labels));
    expect(await cleanAccuracy(run)).toBe(1);
    expect(run.said).toContain('"label" decides the class');
  });

  test('keeps a threshold of its own', async () => {
    // The logit of class 1 is a - 2.5, and the label turns at a = 5.35.
    const model = tableModel(2, {
      weights: [weight('second', [1], BigInt64Array.of(1n)), scalar('threshold', 2.85)],
      nodes: [
        node('Gather', ['scores', 'second'], 'logit', { axis: 1 }),
        node('Sigmoid', ['logit'], 'out'),
        node('Greater', ['logit', 'threshold'], 'isOver'),
        node('Cast', ['isOver'], 'label', { to: ELEMENT.int64 }),
      ],
      outputs: [value('label', 'int64', ['rows', 1]), value('out', 'float32', ['rows', 1])],
    });
    const { engine, target } = await prepareTable(model, table([0, 1]));
    expect(target.scores).toBe('binary-probability');
    expect((await baselineOf(engine, target)).predictions).toEqual(
      range(160).map((n) => Number(n % 2 === 1 && n % 7 > 3)),
    );
  });
});

describe('scores that are not one choice among classes', () => {
  const sigmoids = tableModel(3, { nodes: [node('Sigmoid', ['scores'], 'out')] });
  const byHand = tableModel(3, {
    weights: [scalar('one', 1)],
    nodes: [
      node('Neg', ['scores'], 'negated'),
      node('Exp', ['negated'], 'odds'),
      node('Add', ['odds', 'one'], 'sum'),
      node('Reciprocal', ['sum'], 'out'),
    ],
  });
  const embedding = tableModel(3, {
    nodes: [node('Identity', ['scores'], 'embedding')],
    outputs: [value('embedding', 'float32', ['rows', 3])],
  });
  test.each<[string, Uint8Array, object, RegExp]>([
    ['sigmoids', sigmoids, {}, /multi-label.*comes from a sigmoid.*set "scores"/],
    ['sigmoids made of other operators', byHand, {}, /multi-label.*do not add up to 1/],
    ["scikit-learn's multi-label export", scikit('multi-label'), {}, /multi-label.*several labels a sample/],
    ["scikit-learn's regressor", scikit('regressor'), {}, /predicts a quantity/],
    ['an embedding', embedding, {}, /gives an embedding/],
    ["Ultralytics' detector", tableModel(3, { metadata: { task: 'detect' } }), {}, /detection.*"detect" as "task"/],
    ['a multi-label config', tableModel(3), beside({ problem_type: 'multi_label_classification' }), /multi-label/],
    ['a regression config', tableModel(3), beside({ problem_type: 'regression' }), /regression.*config\.json/],
  ])('%s are refused', (_, model, settings, message) =>
    expectRefusal(prepareTable(model, table([0, 1, 2]), settings), message),
  );

  test('are read as one where the user says so', async () => {
    const settings = { model: { scores: 'probabilities' }, ...beside({ problem_type: 'multi_label_classification' }) };
    expect(await cleanAccuracy(await prepareTable(sigmoids, table([0, 1, 2]), settings))).toBe(1);
  });

  test('do not include logits that happen to lie between 0 and 1', async () => {
    const small = tableModel(3, {
      weights: [scalar('gain', 0.01), scalar('half', 0.5)],
      nodes: [node('Mul', ['scores', 'gain'], 'small'), node('Add', ['small', 'half'], 'out')],
    });
    expect(await cleanAccuracy(await prepareTable(small, table([0, 1, 2])))).toBe(1);
  });

  testWithData('include those of real detectors and of a segmenter', async () => {
    const models = ['nanodet_m_320', 'yolox_nano_nms'].map((name) => `detection/models/${name}.onnx`);
    for (const model of [...models, 'segmentation/deeplabv3_mnv2_257.onnx']) {
      const attempt = prepareWith({}, { models: sharedPath(model), data: sharedPath('imagenet-sample') });
      await expectRefusal(attempt, /\((detection|segmentation).*set "task/i);
    }
  });
});

describe('random outputs', () => {
  const noisy = (size: number): Uint8Array =>
    tableModel(3, {
      weights: [scalar('size', size)],
      nodes: [
        node('RandomNormalLike', ['scores'], 'draw'),
        node('Mul', ['draw', 'size'], 'noise'),
        node('Add', ['scores', 'noise'], 'sum'),
        node('Softmax', ['sum'], 'out'),
      ],
    });
  const withDropout = (isTraining: boolean): Uint8Array =>
    tableModel(3, {
      weights: [
        weight('ratio', [], Float32Array.of(0.1)),
        { name: 'training', dims: [], type: 9, raw: Uint8Array.of(Number(isTraining)) },
      ],
      nodes: [node('Dropout', ['scores', 'ratio', 'training'], 'out')],
    });

  test.each([
    ['noise that changes no clean prediction', noisy(0.1)],
    ['dropout that was left on', withDropout(true)],
  ])('are refused: %s', (_, model) =>
    expectRefusal(prepareTable(model, table([0, 1, 2])), /has random outputs.*model\.eval\(\)/),
  );

  test.each([
    ['noise of the size of rounding', noisy(0.001)],
    ['dropout that is off', withDropout(false)],
  ])('do not include %s', async (_, model) => {
    expect(await cleanAccuracy(await prepareTable(model, table([0, 1, 2])))).toBe(1);
  });
});

describe('scores that depend on the rest of the batch', () => {
  test('are refused where the model normalises by the batch', () => {
    const nodes = [node('ReduceMean', ['scores'], 'mean', { axes: [0] }), node('Sub', ['scores', 'mean'], 'out')];
    return expectRefusal(prepareTable(tableModel(3, { nodes }), table([0, 1, 2])), /depend on the other samples/);
  });

  test('do not arise from dynamic quantisation, since such a model gets one sample at a time', async () => {
    const quantised = ['levels', 'scale', 'zero'];
    const nodes = [
      { ...node('DynamicQuantizeLinear', ['scores'], ''), outputs: quantised },
      node('DequantizeLinear', quantised, 'out'),
    ];
    const { engine, target } = await prepareTable(tableModel(3, { nodes }), table([0, 1, 2]));
    const [alone] = await cleanProbabilities(engine, { target, samples: [1] });
    expect((await cleanProbabilities(engine, { target, samples: range(160) }))[1]).toEqual(alone);
  });
});
