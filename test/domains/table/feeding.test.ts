import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { hasAnswer } from '../../../core/samples/scores.js';
import { expectRefusal, fileWith, folderWith } from '../../support/scratch-files.js';
import { sharedPath, testWithData } from '../../support/shared-data.js';
import { fittedTable, fixture, linear } from './support.js';

const PEOPLE = fixture('people.csv');
const EXPECTED = JSON.parse(readFileSync(fixture('expected.json'), 'utf8'));

describe('models as the exporters write them', () => {
  test.each(Object.keys(EXPECTED))('%s gives the probabilities of its own library', async (name) => {
    const { connect, samples, view } = await fittedTable(fixture(`${name}.onnx`), PEOPLE);
    const rows = await (await connect()).rows(samples.slice(0, 40));
    expect(rows.map((row) => row[1])).toEqual(EXPECTED[name].map((p) => expect.closeTo(p, 4)));
    expect(view.fields.map((field) => field.name)).toEqual(['hours per week', 'score', 'sector', 'sex', 'region']);
  });

  test('the inputs can be listed, in any order and with one-hot values', async () => {
    const features = ['sector_shop', 'score', 'cat__sex_f', 'region=west', 2];
    const { connect, samples } = await fittedTable(linear(5), PEOPLE, { model: { features } });
    const row = samples.find(([, , , sector, sex]) => sector === 'shop' && sex === 'f');
    expect([...(await connect()).encode([row]).input.data]).toEqual([1, Math.fround(row[2]), 1, 0, row[1]]);
  });

  test('standardised inputs have mean 0 and deviation 1', async () => {
    const data = fileWith('a.csv', 'size,other,label\n1.5,0.1,a\n3.5,0.2,b\n');
    const { connect, samples } = await fittedTable(linear(2), data, { model: { standardise: true } });
    expect([...(await connect()).encode(samples).input.data]).toEqual([-1, -1, 1, 1]);
  });

  test('a collection is fed to a model of another form', async () => {
    const own = await fittedTable(fixture('mlp.onnx'), PEOPLE);
    const other = await fittedTable(fixture('forest.onnx'), PEOPLE);
    const { encodings } = await own.domain.preprocess.inherit(
      other.toFeed,
      { view: own.view, encoding: own.encodings[0] },
      false,
    );
    expect(encodings).toEqual(other.encodings);
  });

  test('a missing value is fed as NaN, unless a stand-in is named', async () => {
    const data = fileWith('a.csv', 'size,other,label\n1.5,0.1,a\n,0.2,b\n3.5,0.3,b\n');
    const bare = await fittedTable(linear(2), data);
    expect((await (await bare.connect()).rows(bare.samples)).map(hasAnswer)).toEqual([true, false, true]);
    const told = await fittedTable(linear(2), data, { model: { missingAs: -1 } });
    expect((await told.connect()).encode(told.samples).input.data[2]).toBe(-1);
  });
});

test.each<[string, object, RegExp]>([
  ['a misspelt group', { data: { groups: ['sexx'] } }, /data.groups names the column "sexx".*Did you mean "sex"/],
  ['an input taken for the class', { data: { labelColumn: 'region' } }, /takes "region", which was read as the class/],
  ['a rule on text', { data: { rules: ['sector < 3'] } }, /"sector", which holds text/],
  ['a group that is not one-hot', { data: { oneHot: [['score', 'hours per week']] } }, /other than 0s and one 1/],
  ['nothing to change', { data: { immutable: [2, 3, 4, 5, 6] } }, /No column may change/],
  ['too few names', { data: { columns: ['a', 'b'] } }, /has 2 names.*7 columns/],
])('%s is refused', (_, settings, message) =>
  expectRefusal(fittedTable(fixture('mlp.onnx'), PEOPLE, settings), message),
);

test('a width that no layout gives is refused', () =>
  expectRefusal(fittedTable(linear(21), PEOPLE), /takes 21 values a row.*data.ignore/));

test('numbers among many words are refused, unless the column is declared a category', async () => {
  const rows = Array.from({ length: 40 }, (_, i) => `${i}.5${i % 4 === 1 ? '-' : ''},${i}.25,${i % 2}`);
  const data = fileWith('a.csv', ['balance,size,label', ...rows].join('\n'));
  await expectRefusal(fittedTable(linear(2), data), /line 3: "1.5-" is no number.*"balance"/);
  expect((await fittedTable(linear(2), data, { data: { categorical: 'balance' } })).samples[1][0]).toBe('1.5-');
});

test('a damaged row is set aside with its line, and the others are read', async () => {
  const lines = readFileSync(PEOPLE, 'utf8').split('\n');
  const damaged = lines.with(3, '1,40,oops,farm,f,north,no').with(5, '2,40,0.5').with(6, '3,40,0.5,farm,f,north,');
  const { loaded, records } = await fittedTable(fixture('mlp.onnx'), fileWith('a.csv', damaged.join('\n')));
  expect(loaded.flatMap((each, i) => ('unreadable' in each ? `${records[i].name}: ${each.unreadable}` : []))).toEqual([
    'line 4: "oops" in the column "score" is no number',
    'line 6: it has 3 cells, where the others have 7',
    'line 7: it has no label',
  ]);
});

test('a row keeps its hash, and so its split, however the file is written', async () => {
  const text = readFileSync(PEOPLE, 'utf8');
  const hashes = async (content) =>
    (await fittedTable(fixture('mlp.onnx'), fileWith('a.csv', content))).loaded.map(({ contentHash }) => contentHash);
  expect(await hashes(text.replaceAll(',', ';').replaceAll('.', ',').replaceAll('\n', '\r\n'))).toEqual(
    await hashes(text),
  );
});

test("a file in C4.5's form gets its names from beside it, and numbers become bands", async () => {
  const rows = Array.from({ length: 40 }, (_, i) => `${20 + i}, ${i % 3}.5, ${i % 2 ? '>50K' : '<=50K'}.`);
  const folder = folderWith({
    'a.test': `|1x3 Cross validator\n${rows.join('\n')}\n\n`,
    'a.names': '| a: b.\nage: continuous.\ngain: continuous.\n',
  });
  const { records } = await fittedTable(linear(2), `${folder}/a.test`, { data: { groups: ['age'] } });
  expect([0, 11, 39].map((i) => [records[i].label, records[i].groups.age])).toEqual([
    ['<=50K', 'under 30'],
    ['>50K', '30 to under 40'],
    ['>50K', '50 and over'],
  ]);
});

for (const [file, width, rows, classes] of [
  ['adult/adult.test.gz', 14, 16_281, ['<=50K', '>50K']],
  ['german/german.data', 20, 1000, ['1', '2']],
  ['wdbc/wdbc.data', 30, 569, ['B', 'M']],
] as const) {
  testWithData(`${file} is read as published, with no setting`, async () => {
    const { samples, records, view } = await fittedTable(linear(width), sharedPath('tabular', file));
    expect([samples.length, view.fields.length]).toEqual([rows, width]);
    expect([...new Set(records.map(({ label }) => label))].sort()).toEqual(classes);
  });
}

test('only the fragility loss has a ridge penalty unless one is asked for', async () => {
  const { domain, view } = await fittedTable(fixture('mlp.onnx'), PEOPLE);
  const settings = [{ loss: 'fragility' }, { loss: 'cross-entropy' }, { loss: 'fragility', ridge: 0 }];
  expect(settings.map((harden) => domain.change.trainerJob({ harden }, view).ridge)).toEqual([5 / view.rows, 0, 0]);
});
