import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { heldOutOf } from '../../../core/samples/target.js';
import { range } from '../../../core/util/arrays.js';
import { Random } from '../../../core/util/random.js';
import { loadRealRows, storeRealRows } from '../../../domains/table/change/real-rows.js';
import { meanAndSd } from '../../../domains/table/preprocess/fields.js';
import { prepareWith } from '../../engine/support.js';
import { expectRefusal, fileWith } from '../../support/scratch-files.js';
import { fittedTable, fixture, linear } from './support.js';

const random = new Random('rows');
const ROWS = range(200).map((i) => ({
  email: `person${i}@example.org`,
  size: Number(random.between(100, 900).toFixed(5)),
  weight: Number(random.between(100, 900).toFixed(5)),
  label: i % 2,
  patient: 9000 + (i >> 3),
}));
const csv = (columns: string[]): string =>
  [columns, ...ROWS.map((row) => columns.map((column) => row[column]))].map((cells) => cells.join()).join('\n');
const PRIVATE = [...ROWS.map(({ email }) => email), ...ROWS.flatMap(({ size, weight }) => [size, weight].map(String))];
const leaksIn = (value: unknown): string[] => PRIVATE.filter((cell) => JSON.stringify(value).includes(cell));

function prepareTable(table: string, data: object, model = linear(2), settings: object = {}) {
  const config = { domain: 'table', models: [{ path: model, ...settings }], data: { test: 'a.csv', ...data } };
  return prepareWith({ 'a.csv': table }, config);
}

test.each([undefined, 'patient'])(
  'the scaler and the gate see the search split alone (cluster: %s)',
  async (cluster) => {
    const table = csv(['size', 'weight', 'label', 'patient']);
    const data = { cluster, minAccuracy: 0, ignore: cluster ? [] : ['patient'] };
    const { engine, target } = await prepareTable(table, data, linear(2), { standardise: true });
    const { index } = (await engine.datasets.open(target)).dataset;
    const heldOut = heldOutOf(index, 0);
    const { mean, sd } = meanAndSd(ROWS.filter((_, i) => !heldOut[i]).map(({ size }) => size));
    const scale = { mean: expect.closeTo(mean, 8), sd: expect.closeTo(sd, 8) };
    expect(target).toMatchObject({
      view: { fields: [scale, { name: 'weight' }] },
      encoding: { inputs: [{ slots: [scale, { column: 1 }] }] },
    });
    expect(new Set(index.clusters).size).toBe(cluster ? 25 : 0);
  },
);

test('neither the samples nor the view hold an ignored cell, and the view holds no row', async () => {
  const table = fileWith('a.csv', csv(['email', 'size', 'weight', 'label']));
  const { samples, view, encodings, resources } = await fittedTable(linear(2), table, { data: { ignore: 'email' } });
  expect(samples[0]).toEqual([null, ROWS[0].size, ROWS[0].weight]);
  expect(leaksIn([view, encodings, await loadRealRows(view, resources)])).toEqual([]);
});

test('a view that was stored with whole rows is exported without them', async () => {
  const table = fileWith('a.csv', csv(['email', 'size', 'weight', 'label']));
  const { domain, view, resources } = await fittedTable(linear(2), table, { data: { ignore: 'email' } });
  const points = ROWS.map(({ size, weight }) => [size, weight]);
  const stored = {
    ...view,
    columns: view.columns.map(({ name, isText }) => ({ name, isText })),
    fields: view.fields.map((field) => ({ ...field, max: Math.max(...ROWS.map((row) => row[field.name])) })),
    realRows: await storeRealRows({ points, reach: 0.1, absentPairs: [] }, resources),
  };
  const exported = await domain.show.exportedView(stored, resources);
  expect(leaksIn([exported, await loadRealRows(exported, resources)])).toEqual([]);
  expect(await domain.show.exportedView(view, resources)).toEqual(view);

  const record = domain.show.format.toRecord([ROWS[0].email, 1.5, 2.5], stored);
  expect(record).toEqual({ columns: { size: 1.5, weight: 2.5 } });
  expect(domain.show.format.fromRecord(record, exported)).toEqual({ sample: [null, 1.5, 2.5] });
});

test('a model that takes a column which the collection left out is refused', async () => {
  const table = fileWith('a.csv', csv(['patient', 'size', 'weight', 'label']));
  const own = await fittedTable(linear(2), table, { data: { ignore: 'patient' } });
  const { toFeed } = await fittedTable(linear(3), table);
  await expectRefusal(
    own.domain.preprocess.inherit(toFeed, { view: own.view, encoding: own.encodings[0] }, false),
    /takes "patient"/,
  );
});

const PEOPLE = readFileSync(fixture('people.csv'), 'utf8');
const BARE_PEOPLE = PEOPLE.replace(/,[^,\n]*$/gm, '');

test.each<[string, string, string | undefined, object]>([
  ['numbers that the model takes all of', csv(['size', 'weight']), undefined, {}],
  ['named inputs, the last of which looks like a class', BARE_PEOPLE, fixture('mlp.onnx'), {}],
  ['labels that are to be ignored', csv(['size', 'weight', 'label']), undefined, { labelled: false }],
])('a table of %s is unlabelled', async (_, table, model, data) => {
  const { target, prepared } = await prepareTable(table, data, model);
  expect([target.unlabelled, prepared.data.samples]).toEqual([true, table.trim().split('\n').length - 1]);
});

test.each<[string, string, number, RegExp]>([
  [
    'no clear class and a column left over',
    csv(['size', 'weight']),
    1,
    /data.labelColumn, or set data.labelled: false/,
  ],
  ['a label where the model takes one more value', csv(['size', 'weight', 'label']), 3, /takes 3 values a row/],
])('a table with %s is refused', (_, table, width, message) =>
  expectRefusal(prepareTable(table, {}, linear(width)), message),
);
