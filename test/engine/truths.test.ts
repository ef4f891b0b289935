// Regressors and multi-label models, from the files to the clean pass, with no `task` unless a test gives one.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { describe, expect, test } from 'vitest';
import { checkedRequest } from '../../client/request.js';
import { range } from '../../core/util/arrays.js';
import { encodePng } from '../../domains/image/read/codec.js';
import { readConfig } from '../../engine/config-file.js';
import { withTaskFound } from '../../engine/find-task.js';
import { domainMeasures } from '../../engine/jobs/domain-measures.js';
import { prepare } from '../../engine/prepare/prepare.js';
import { taskOf } from '../../tasks/index.js';
import { npyFile } from '../support/image-data.js';
import { node, onnxFile, pictures, pixelsOf, value, weight } from '../support/onnx-models.js';
import { expectRefusal } from '../support/scratch-files.js';
import { repoPath } from '../support/stack.js';
import { PRAISE, reviews, sentimentModel, tokenizerFiles, VOCABULARY } from '../support/text-models.js';
import { baselineOf, engineIn, type Files, projectWith } from './support.js';

/** The task has to show in the checks that come before a run, as it does for the command. */
async function cleanRun(files: Files, config: object) {
  const folder = projectWith(files, config);
  const engine = engineIn(folder);
  const given = await readConfig({ config: join(folder, 'aeb.json') });
  const request = await withTaskFound(given, (each) => checkedRequest(each, engine));
  const { prepared, notes } = await prepare(engine, request, () => {});
  const [target] = prepared.targets;
  const baseline = await baselineOf(engine, target);
  const metrics = taskOf(target).metrics(baseline);
  return { engine, target, baseline, metrics, said: notes.map(({ text }) => text).join('\n') };
}

const csv = (rows: object[], mark = ','): string =>
  [Object.keys(rows[0]), ...rows.map(Object.values)].map((cells) => cells.join(mark)).join('\n');
const jsonLines = (rows: object[]): string => rows.map((row) => JSON.stringify(row)).join('\n');
const floats = (name: string, dims: number[], values: number[]) => weight(name, dims, Float32Array.from(values));

function onTable(model: Uint8Array, rows: object[], { data = {}, keys = {}, name = 'a.csv', ...more } = {}) {
  const files = { 'model.onnx': model, [name]: name === 'a.csv' ? csv(rows) : jsonLines(rows) };
  return cleanRun(files, {
    domain: 'table',
    models: [{ path: 'model.onnx', ...keys }],
    data: { test: name, ...data },
    ...more,
  });
}

/** A linear layer on the columns `a` and `b`, in one tensor or by name, with `head` behind it. */
function linear(matrix: number[], biases: number[], { byName = false, head = [node('Identity', ['z'], 'out')] } = {}) {
  return onnxFile({
    inputs: byName
      ? ['a', 'b'].map((name) => value(name, 'float32', ['rows', 1]))
      : [value('x', 'float32', ['rows', 2])],
    weights: [
      floats('matrix', [2, biases.length], matrix),
      floats('biases', [biases.length], biases),
      floats('one', [1], [1]),
    ],
    nodes: [
      ...(byName ? [node('Concat', ['a', 'b'], 'x', { axis: 1 })] : []),
      node('Gemm', ['x', 'matrix', 'biases'], 'z'),
      ...head,
    ],
    outputs: [value('out', 'float32', ['rows', biases.length])],
  });
}

/** A linear layer on a picture's mean colour, from 0 to 1. Only its red counts. */
const onRed = (gains: number[], biases: number[]): Uint8Array =>
  onnxFile({
    inputs: [value('image', 'float32', ['batch', 3, 8, 8])],
    weights: [
      floats('matrix', [3, gains.length], [...gains, ...range(2 * gains.length).fill(0)]),
      floats('biases', [gains.length], biases),
    ],
    nodes: [
      node('ReduceMean', ['image'], 'colour', { axes: [2, 3], keepdims: 0 }),
      node('Gemm', ['colour', 'matrix', 'biases'], 'out'),
    ],
    outputs: [value('out', 'float32', ['batch', gains.length])],
  });

const PICTURES = range(48);
const pngOf = (n: number, classes: number) =>
  encodePng({ width: 8, height: 8, channels: 3, data: pixelsOf(n % classes, n) });
const pngFiles = async (classes: number): Promise<Files> =>
  Object.fromEntries(await Promise.all(PICTURES.map(async (n) => [`${n}.png`, await pngOf(n, classes)])));

describe('regression', () => {
  const houses = range(120).map((n) => ({ a: n / 4, b: n % 2, price: n / 2 + 10 * (n % 2) + 0.5, town: 'pqr'[n % 3] }));
  const pricer = (options = {}) => linear([2, 10], [0], options);

  test('takes the last column of numbers that the model leaves, and states its default tolerance', async () => {
    const { target, metrics, said } = await onTable(pricer(), houses);
    expect([target.task, metrics.rmse, metrics.bias]).toEqual(['regression', 0.5, -0.5]);
    const { tolerance } = target.settings as { tolerance: number };
    expect(tolerance).toBeCloseTo(18 / 4, 0);
    for (const text of [said, taskOf(target).flipDefinition(false)])
      expect(text).toContain(`within ${tolerance} of its label`);
    expect(said).toMatch(/the labels are in "price"; not fed: town.*is a default/s);
  });

  test('takes the one column of numbers that a model with named inputs leaves, and asks where there are two', async () => {
    const rows = houses.map(({ price, ...others }) => ({ price, ...others }));
    expect((await onTable(pricer({ byName: true }), rows)).metrics.mae).toBe(0.5);
    const wider = rows.map((row) => ({ ...row, tax: row.a / 7 }));
    await expectRefusal(
      onTable(pricer({ byName: true }), wider, { task: 'regression' }),
      /which of "price", "town", "tax".*data\.labelColumn/,
    );
    const named = await onTable(pricer({ byName: true }), wider, { data: { labelColumn: 'price', tolerance: 1 } });
    expect(named.metrics.mae).toBe(0.5);
  });

  test('does not take prices with a currency for a table without labels', () => {
    const rows = houses.map((row) => ({ ...row, price: `$${row.price}` }));
    return expectRefusal(onTable(pricer({ byName: true }), rows), /"\$0.5", with a currency/);
  });

  test('without labels, has to be asked for, and then takes its tolerance from the predictions', async () => {
    const rows = houses.map(({ a, b }) => ({ a, b }));
    await expectRefusal(onTable(pricer(), rows), /one unbounded number.*"task: regression"/);
    const { target, baseline, said } = await onTable(pricer(), rows, { task: 'regression' });
    expect([target.unlabelled, new Set(baseline.passed)]).toEqual([true, new Set([true])]);
    expect(said).toContain("the search samples' predictions");
  });

  const noisy = [node('RandomNormalLike', ['z'], 'draw'), node('Add', ['z', 'draw'], 'out')];
  test.each<[string, Uint8Array, object, RegExp]>([
    ['a verdict without a tolerance', pricer(), { require: { maxFlipRate: 0.1 } }, /Set data\.tolerance/],
    ['a tolerance with a unit', pricer(), { data: { tolerance: '5 kg' } }, /without a unit, or a share such as 10%/],
    ['several numbers a sample', linear([1, 1, 1, 1], [0, 0]), { task: 'regression' }, /gives 2 numbers/],
    [
      'noise that stays within the tolerance',
      pricer({ head: noisy }),
      { data: { tolerance: 50 } },
      /has random outputs/,
    ],
  ])('refuses %s', (_, model, config, message) => expectRefusal(onTable(model, houses, config), message));

  test('has a counterfactual flip where the group alone moves the answer past the tolerance', async () => {
    const shareAt = async (tolerance: number) => {
      const { engine, baseline } = await onTable(pricer(), houses, { data: { groups: 'b', tolerance } });
      const job = {
        baseline: await engine.store.putJson(baseline),
        recipe: null,
        samples: range(4),
        seed: 0,
        minFidelity: 0,
      };
      return (await domainMeasures(engine, job))[0].values;
    };
    expect([await shareAt(9), await shareAt(11)]).toEqual([
      [1, 1, 1, 1],
      [0, 0, 0, 0],
    ]);
  });

  test('reads pictures from arrays and from a manifest with decimal commas, and finds their scale by trial', async () => {
    const model = { 'model.onnx': onRed([255], [0.25]) };
    const redOf = (n: number): number => 40.25 + 12 * (n % 16);
    const y = npyFile('<f4', [48], Float32Array.from(PICTURES, redOf));
    const arrays = await cleanRun({ ...model, ...pictures({ classes: 16, numbers: PICTURES }), 'y_test.npy': y }, {});
    const rows = PICTURES.map((n) => ({ file: `${n}.png`, red: String(redOf(n)).replace('.', ',') }));
    const listed = await cleanRun(
      { ...model, ...(await pngFiles(16)), 'a.csv': csv(rows, ';') },
      { data: { test: 'a.csv', tolerance: 2 } },
    );
    expect(arrays.metrics.rmse).toBeLessThan(0.5);
    expect(listed.metrics).toEqual(arrays.metrics);
  });

  test('reads texts with a score, where -1 is a number like any other', async () => {
    const votes = floats(
      'votes',
      [VOCABULARY.length, 1],
      VOCABULARY.map((word) => 2 * Number(PRAISE.includes(word))),
    );
    const model = onnxFile({
      inputs: [value('input_ids', 'int64', ['batch', 'tokens'])],
      weights: [votes, floats('one', [1], [1])],
      nodes: [
        node('Gather', ['votes', 'input_ids'], 'each'),
        node('ReduceMax', ['each'], 'most', { axes: [1], keepdims: 0 }),
        node('Sub', ['most', 'one'], 'logits'),
      ],
      outputs: [value('logits', 'float32', ['batch', 1])],
    });
    const rows = reviews(40).map(({ text, label }) => ({ text, score: 2 * label - 1 }));
    const files = {
      'model.onnx': model,
      ...tokenizerFiles({ problem_type: 'regression' }),
      'a.jsonl': jsonLines(rows),
    };
    const { baseline, metrics } = await cleanRun(files, {
      domain: 'text',
      search: { guardModel: false },
      data: 'a.jsonl',
    });
    expect([baseline.labels, metrics.rmse]).toEqual([rows.map(({ score }) => score), 0]);
  });
});

describe('multi-label', () => {
  /** In text order. A row of level k has the first k. */
  const NAMES = ['low', 'middle', 'top'];
  const flagsOf = (n: number, names = NAMES) =>
    Object.fromEntries(names.map((name) => [name, Number(NAMES.indexOf(name) < n % 4)]));
  const rowsWith = (truth: (n: number) => object) =>
    range(160).map((n) => ({ a: 5 * (n % 4) + (n % 7) / 10, b: n / 100, ...truth(n) }));
  const levels = (options = {}) => linear([1, 1, 1, 0, 0, 0], [-2.5, -7.5, -12.5], options);
  const scikit = (name: string): Uint8Array => readFileSync(repoPath('test/fixtures/scikit', `${name}.onnx`));
  const sigmoidsByHand = [
    node('Neg', ['z'], 'minus'),
    node('Exp', ['minus'], 'odds'),
    node('Add', ['odds', 'one'], 'sum'),
    node('Reciprocal', ['sum'], 'out'),
  ];

  test.each<[string, Uint8Array, (n: number) => object, object?]>([
    ['logits, and a column for each label', levels(), flagsOf],
    ['named inputs', levels({ byName: true }), flagsOf],
    ["scikit-learn's OneVsRestClassifier", scikit('multi-label'), flagsOf],
    ["scikit-learn's MultiOutputClassifier", scikit('multi-output'), flagsOf],
    [
      'columns in another order than the class names',
      levels(),
      (n) => flagsOf(n, NAMES.toReversed()),
      { keys: { labels: NAMES, threshold: 0.5 } },
    ],
    [
      'sigmoids that only their values show',
      levels({ head: sigmoidsByHand }),
      (n) => ({ tags: NAMES.slice(0, n % 4).join('|') }),
    ],
    ['JSON lists', levels(), (n) => ({ labels: NAMES.slice(0, n % 4) }), { name: 'a.jsonl' }],
  ])('is found and read on a table with %s', async (_, model, truth, config) => {
    const { target, metrics, baseline } = await onTable(model, rowsWith(truth), config);
    expect([target.task, target.classNames, baseline.keys.length]).toEqual(['multi-label', NAMES, 160]);
    expect(metrics).toMatchObject({ microF1: 1, exactMatch: 1, macroAp: 1 });
  });

  test('takes thresholds by label, and refuses one for no label', async () => {
    const { target, metrics } = await onTable(levels(), rowsWith(flagsOf), { keys: { threshold: { Top: 0.99 } } });
    expect([target.settings.threshold, metrics.recall]).toEqual([[0.5, 0.5, 0.99], 5 / 6]);
    await expectRefusal(
      onTable(levels(), rowsWith(flagsOf), { keys: { threshold: { tip: 0.9 } } }),
      /Did you mean "top"/,
    );
    await expectRefusal(
      onTable(levels(), rowsWith(flagsOf), { keys: { threshold: [0.9, 0.9] } }),
      /2 numbers for a model with 3/,
    );
  });

  test('leaves out the labels that have no column', async () => {
    const rows = rowsWith((n) => flagsOf(n, ['top', 'low']));
    const { metrics, said } = await onTable(levels(), rows, {
      keys: { labels: NAMES },
      data: { labelColumns: ['top', 'low'] },
    });
    expect([metrics.precision, metrics.macroF1]).toEqual([1, 1]);
    expect(said).toContain('says nothing of 1 of its labels');
  });

  test('reads pictures from a matrix, a manifest and lists in Parquet', async () => {
    const model = { 'model.onnx': onRed([255, 255, 255], [-46, -58, -70]), ...(await pngFiles(4)) };
    const matrix = npyFile('|u1', [48, 3], Uint8Array.from(PICTURES.flatMap((n) => Object.values(flagsOf(n)))));
    const parquet = parquetWriteBuffer({
      columnData: [
        { name: 'image', data: PICTURES.map((n) => `${n}.png`) },
        { name: 'labels', data: PICTURES.map((n) => NAMES.slice(0, n % 4)) },
      ],
    });
    const files = {
      ...model,
      ...pictures({ numbers: PICTURES }),
      'y_test.npy': matrix,
      'a.csv': csv(PICTURES.map((n) => ({ file: `${n}.png`, ...flagsOf(n) }))),
      'a.parquet': new Uint8Array(parquet),
    };
    for (const data of ['x_test.npy', 'a.csv', 'a.parquet']) {
      const { baseline, metrics } = await cleanRun(files, { data });
      expect([baseline.labels, metrics.microF1], data).toEqual([PICTURES.map((n) => ({ labels: range(n % 4) })), 1]);
    }
  });

  test('keeps the column of a label that has a stray value, and skips that row', async () => {
    const rows = reviews(40).map(({ text, label }, n) => ({
      text,
      positive: n === 0 ? -1 : label,
      negative: 1 - label,
    }));
    const files = { ...sentimentModel(), 'a.tsv': csv(rows, '\t') };
    const { target, said } = await cleanRun(files, {
      domain: 'text',
      search: { guardModel: false },
      task: 'multi-label',
      data: 'a.tsv',
    });
    expect([target.settings.unjudged, said]).toEqual([
      undefined,
      expect.stringContaining('"-1" for the label "positive"'),
    ]);
  });

  test('reads texts with a column for each label, or with lists', async () => {
    const rows = reviews(40).map((row, n) => ({ ...row, isBoth: n === 0 }));
    const columns = rows.map(({ text, label, isBoth }, id) => ({
      id,
      text,
      positive: label || Number(isBoth),
      negative: 1 - label,
    }));
    const lists = rows.map(({ text, label, isBoth }) => ({ text, labels: isBoth ? [0, 1] : [label] }));
    const files = { ...sentimentModel(), 'a.tsv': csv(columns, '\t'), 'a.jsonl': jsonLines(lists) };
    for (const data of ['a.tsv', 'a.jsonl']) {
      const { metrics } = await cleanRun(files, { domain: 'text', search: { guardModel: false }, data });
      expect([metrics.precision, metrics.recall], data).toEqual([1, 40 / 41]);
    }
  });
});
