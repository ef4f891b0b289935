import { parquetWriteBuffer } from 'hyparquet-writer';
import { expect, test } from 'vitest';
import { loadTable } from '../../../files/tables/load.js';
import { isMissing, parseNumber } from '../../../files/tables/numbers.js';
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
  ['names of groups above the header', 'Sizes,,Kinds\nsize,count,kind\n1234.5,3,a\n0.25,,é\n'],
  ['JSON lines', '{"size":1234.5,"count":3,"kind":"a"}\n{"kind":"é","size":0.25}\n', 'a.jsonl'],
  ['Parquet', new Uint8Array(parquet), 'a.parquet'],
])('a table with %s gives the clean values', async (_, content, name = 'a.csv') => {
  const { names, rows, markOf } = await loadTable(fileWith(name, content));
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
  const table = await loadTable(fileWith('a.data', content));
  expect(table.names).toEqual(names);
  expect(table.rows.at(-1)?.line).toBe(3);
});

test.each(['', '0x10', '1e999', '1,23,4', '12 kg', 'Infinity'])('%j is no number', (cell) => {
  expect([parseNumber(cell), parseNumber(cell, ',')]).toEqual([Number.NaN, Number.NaN]);
});

test.each([
  ['\n', /holds no table/],
  ['a,b\n', /has no rows/],
  ['kind,size\na,1.5\nb,2\nTotal,3.5\n', /line 4: the row "Total" adds up the rows above it/],
  ['0,1,2\n0,6,2\n7,1,0\n', /line 1: "0,1,2" may be the header or a row.*data.header/],
])('a table of %j is refused', (content, message) => expectRefusal(loadTable(fileWith('a.csv', content)), message));

test.each([
  ["R's, which names no column of row names", '"a" "b"\n"x" 1 2\n"y" 3 4\n', ['', 'a', 'b']],
  ['longer than most rows', 'a,b,tags\nx,1\ny,2\nz,3,new\nw,4\n', ['a', 'b', 'tags']],
])('a header that is %s is not taken for a title', async (_, content, names) => {
  const table = await loadTable(fileWith('a.txt', content));
  expect([table.names, table.rows[0].cells[0]]).toEqual([names, 'x']);
});

test.each<[string, string, number[], boolean?]>([
  ['a last row with the category "total"', 'age,loss,label\n31,none,0\n40,partial,1\n52,total,1\n', [2, 3, 4]],
  ['a damaged first row', '1,2\n3,4,0\n5,6,1\n', [1, 2, 3]],
  ['a first row of one cell', '1\n3,4,0\n5,6,1\n', [1, 2, 3]],
  ['a first row that is nearly empty', ',,1\n3,4,0\n5,6,1\n', [1, 2, 3]],
  ['a first row that starts like a comment', '# 1,2,1\nb,4,0\nc,6,1\n', [1, 2, 3]],
  ['a damaged row that starts like a comment', 'a,b,c\nx,1,0\n% y,2\nz,3,1\n', [2, 3, 4]],
  ['the row below a header that starts like a comment', '% fat,label\n3,a\n4,b\n', [2, 3], true],
  ["a row that equals pandas' header", '0,1,2\n5,6,1\n0,1,2\n', [2, 3], true],
])('%s is kept', async (_, content, lines, header) => {
  expect((await loadTable(fileWith('a.csv', content), { header })).rows.map(({ line }) => line)).toEqual(lines);
});

test.each([
  [';', '1.234', '1.2340', '.'],
  ['\t', '1,234', '1,2340', ','],
])('between %j, %s is refused until some number shows the decimal mark', async (delimiter, open, clear, mark) => {
  const markOf = async (last: string) => {
    const rows = [['a', 'b'], [open, 'x'], ...Array(3000).fill(['7', 'y']), [last, 'z']];
    return (await loadTable(fileWith('a.csv', rows.map((cells) => cells.join(delimiter)).join('\n')))).markOf(0);
  };
  await expectRefusal(markOf('8'), new RegExp(`line 2: "${open}" may be in thousands.*1234, or as ${clear}`));
  expect(await markOf(clear)).toBe(mark);
});
