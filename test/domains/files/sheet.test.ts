import { parquetWriteBuffer } from 'hyparquet-writer';
import { expect, test } from 'vitest';
import { isMissing, parseNumber } from '../../../domains/files/numbers.js';
import { readSheet } from '../../../domains/files/sheet.js';
import { expectRefusal, fileWith } from '../../support/scratch-files.js';

const parquet = parquetWriteBuffer({
  columnData: [
    { name: 'size', data: [1234.5, 0.25], type: 'DOUBLE' },
    { name: 'count', data: [3n, null], type: 'INT64' },
    { name: 'kind', data: ['a', 'é'], type: 'STRING' },
  ],
});

test.each<[string, string | Uint8Array, string?]>([
  ['commas', 'size,count,kind\n1234.5,3,a\n0.25,,é'],
  ['semicolons and decimal commas', 'size;count;kind\n1.234,5;3;a\n0,25;NA;é\n'],
  ['thousands in quotes', 'size,count,kind\n"1,234.5",3,a\n.25,?,é\n'],
  ['spaces', 'size count kind\n1234.5   3 a\n2.5e-1 NaN é\n'],
  [
    'a padded title, empty rows and a repeated header',
    'Report,,\n\nsize,count,kind\n1234.5,3,a\n,,\nsize,count,kind\n0.25,,é\n',
  ],
  ['a delimiter at the end of each row', 'size,count,kind\n1234.5,3,a,\n0.25,,é,\n'],
  ['JSON lines', '{"size":1234.5,"count":3,"kind":"a"}\n{"kind":"é","size":0.25}\n', 'a.jsonl'],
  ['Parquet', new Uint8Array(parquet), 'a.parquet'],
])('a sheet with %s gives the clean values', async (_, content, name = 'a.csv') => {
  const { names, rows, markOf } = await readSheet(fileWith(name, content));
  expect(names).toEqual(['size', 'count', 'kind']);
  expect(rows.map(({ cells: [size, count, kind] }) => [parseNumber(size, markOf(0)), isMissing(count), kind])).toEqual([
    [1234.5, false, 'a'],
    [0.25, true, 'é'],
  ]);
});

test.each([
  ['numbers in the first row', '|1x3 Cross validator\n25, a, yes.\n38, b, no.\n', null],
  ['words that come again', 'a,yes\nb,no\na,no\n', null],
  ['words that do not', 'kind,answer\nb,no\na,no\n', ['kind', 'answer']],
  ["pandas' numbers", '0,1,2\n5,6,1\n7,8,0\n', ['0', '1', '2']],
])('the header is told from %s', async (_, content, names) => {
  const sheet = await readSheet(fileWith('a.data', content));
  expect(sheet.names).toEqual(names);
  expect(sheet.rows.at(-1)?.line).toBe(3);
});

test.each(['', '0x10', '1e999', '1,23,4', '12 kg', 'Infinity'])('%j is no number', (cell) => {
  expect([parseNumber(cell), parseNumber(cell, ',')]).toEqual([Number.NaN, Number.NaN]);
});

test.each([
  ['\n', /holds no table/],
  ['a,b\n', /has no rows/],
])('a sheet of %j is refused', (content, message) => expectRefusal(readSheet(fileWith('a.csv', content)), message));
