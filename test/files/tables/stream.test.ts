import { stringify } from 'csv-stringify/sync';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readTable } from '../../../files/tables/stream.js';
import { collect, expectRefusal, fileWith } from '../../support/scratch-files.js';

const COLUMNS = [
  { names: ['file_name', 'path'], setting: 'data.imageColumn' },
  { names: ['label'], setting: 'data.labelColumn' },
];
const read = (content: string | Buffer, name = 'a.csv') => collect(readTable(fileWith(name, content), COLUMNS));

test.each<[string, string | Buffer, string?]>([
  ['commas', 'file_name,label\na.png,cat\né.png,dog'],
  ['semicolons and decimal commas', 'w;file_name;label\n0,5;a.png;cat\n1,5;é.png;dog\n'],
  ['tabs', '\ufeffpath\tw\tlabel\r\na.png\t\tcat\r\né.png\t\tdog\r\n'],
  ['other case and spaces', ' Label , File Name \n cat , "a.png" \ndog,é.png\n'],
  ['a title and empty rows', '"Photos, 5 inch\nsep=,\n\npath,label\n\na.png,cat,,\n,\né.png,dog\n\n'],
  ['a repeated header', 'path,label\na.png,cat\npath,label\né.png,dog\n'],
  ['JSON lines', '{"Path":"a.png","label":" cat","w":null}\r\n\r\n{"label":"dog","path":"é.png"}', 'a.jsonl'],
])('a table with %s gives the clean rows', async (_, content, name) => {
  expect((await read(content, name)).map((row) => row.cells)).toEqual([
    ['a.png', 'cat'],
    ['é.png', 'dog'],
  ]);
});

test('rows carry the line on which they start', async () => {
  const rows = await read('Title\n\npath,label\na,"two\nlines"\n\nb,c\n');
  expect(rows.map((row) => row.line)).toEqual([4, 7]);
});

test.each<[string, string, string[]]>([
  ['plain, and never closed', '"a\t1\nb\t0\nc "d"\t1\n', ['"a', 'b', 'c "d"']],
  ['plain, around a part', '"a", he said\t1\n"b"\t0\n', ['"a", he said', '"b"']],
  ['plain, in the last row', 'a\t1\n"b\t0', ['a', '"b']],
  ['quoting, as pandas writes it', `"a ""x${'"'.repeat(3)}\t1\n"b\nc"\t0\n"d\te"\t1\n`, ['a "x"', 'b\nc', 'd\te']],
])('double quotes in a TSV file may be %s', async (_, rows, expected) => {
  expect((await read(`path\tlabel\n${rows}`, 'a.tsv')).map(({ cells }) => cells[0])).toEqual(expected);
});

test('given names stand in for a header only where the file has none', async () => {
  for (const content of ['1\t7\t"a, b\n', 'label\tid\tpath\n1\t7\t"a, b\n']) {
    const rows = await collect(readTable(fileWith('a.txt', content), COLUMNS, ['label', 'id', 'path']));
    expect(rows.map(({ cells }) => cells)).toEqual([['"a, b', '1']]);
  }
});

test('a row that has the names of its columns in some cells is kept', async () => {
  expect((await read('id,path,label\n7,path,Label\n')).map(({ cells }) => cells)).toEqual([['path', 'Label']]);
});

test('without a header, a damaged first row is not taken for a title', async () => {
  const bare = (content: string) => collect(readTable(fileWith('a.csv', content), COLUMNS, ['path', 'label']));
  await expectRefusal(bare('a, b,1\nc,0\nd,1\n'), /line 1: 3 cells/);
  expect((await bare('a\nc,0\nd,1\n')).map(({ line }) => line)).toEqual([1, 2, 3]);
  expect((await bare('Export\n\nc,0\nd,1\n')).map(({ line }) => line)).toEqual([3, 4]);
});

test('a JSON row that lacks a key has an empty cell, and NaN in a string is kept', async () => {
  const rows = await read('{"path":"NaN \\" NaN"}\n{"path":"b","label":0}\n', 'a.jsonl');
  expect(rows.map((row) => row.cells)).toEqual([
    ['NaN " NaN', ''],
    ['b', '0'],
  ]);
});

test('an id in JSON keeps all its digits', async () => {
  const rows = await read('{"path":1234567890123456789,"label":"1234567890123456789 \\\\"}', 'a.jsonl');
  expect(rows[0].cells).toEqual(['1234567890123456789', '1234567890123456789 \\']);
});

test.each<[string, string, RegExp, string?]>([
  ['a missing column', 'Title\npath;kind\na;b\n', /no column named "label"; it has "path", "kind".*data.labelColumn/],
  ['a doubled column', 'path,label,Label\na,b,c\n', /two columns named "label"/],
  ['an unquoted comma', 'path,label\na,b\nc,tench, Tinca\n', /line 3: 3 cells/],
  ['an open quote', 'path,label\na,b\n"c,d\ne,f\n', /line 3: a quoted value/],
  ['a quote that the next row seems to close', 'path,label\n"a,b\n"c",d\n', /line 2: a quoted value/],
  ['an endless line', `path,label\n${','.repeat(2 ** 23 + 1)}`, /line 2: longer than the limit/],
  ['only blank lines', '\n \n', /is empty/],
  ['a cut JSON line', '{"path":"a","label":1}\n{"path":"b', /line 2.*truncated/, 'a.jsonl'],
  ['NaN in JSON', '{"path":"a","label":NaN}', /line 1 is not valid JSON.*write null/, 'a.jsonl'],
  ['a list for a label', '{"path":"a","label":[1,2]}', /line 1: "label" holds a list/, 'a.jsonl'],
  ['a key that no row has', '{"path":"a","kind":1}', /no column named "label"/, 'a.jsonl'],
])('a table with %s is refused with the cause', (_, content, message, name) =>
  expectRefusal(read(content, name), message),
);

test('any cells that a CSV library writes are read back, whatever the delimiter', async () => {
  const cell = fc.string({ unit: fc.constantFrom(...'ab é,;|\t"\n') }).map((text) => `<${text}>`);
  const table = fc.array(fc.tuple(cell, cell), { maxLength: 6 });
  await fc.assert(
    fc.asyncProperty(table, fc.constantFrom(',', ';', '\t', '|'), async (rows, delimiter) => {
      const found = await read(stringify([['path', 'label'], ...rows], { delimiter }));
      expect(found.map((row) => row.cells)).toEqual(rows);
    }),
    { seed: 1, numRuns: 60 },
  );
});
