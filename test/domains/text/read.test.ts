import { join } from 'node:path';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { expect, test } from 'vitest';
import type { DataConfig } from '../../../core/config/schema.js';
import { openTexts } from '../../../domains/text/read/index.js';
import { collect, expectRefusal, fileWith, folderWith } from '../../support/scratch-files.js';
import { sharedPath, testWithData } from '../../support/shared-data.js';

async function read(path: string, options: object = {}) {
  const source = await openTexts(path, { test: [path], groups: [], ...options } as unknown as DataConfig);
  const rows = (await collect(source.records())).map(async ({ name, label, groups, load }) => {
    const loaded = await load(undefined);
    if ('unreadable' in loaded) return `${name}: ${loaded.unreadable}`;
    return [label, ...Object.values(groups ?? {}), ...JSON.parse(Buffer.from(loaded.bytes).toString())];
  });
  return Promise.all(rows);
}

const parquet = (columns: Record<string, unknown[]>): Uint8Array =>
  new Uint8Array(parquetWriteBuffer({ columnData: Object.entries(columns).map(([name, data]) => ({ name, data })) }));

test.each<[string, string | Uint8Array, object?]>([
  ['a.csv', 'id,Text,Label\r\n1,"good, café",1.0\r\n2,bad,0.0\r\n'],
  ['a.tsv', 'sentence\tlabel\ngood, cafe\u0301 \t1\nbad \t0\n'],
  ['a.jsonl', '{"text":"good, café","label":1}\n{"label":0,"text":"bad"}\n'],
  ['lines.json', '{"text":"good, café","label":1}\n{"label":0,"text":"bad"}\n'],
  ['list.json', '[{"review":"good, café","label":1},\n{"label":0,"review":"bad"}]'],
  ['a.parquet', parquet({ text: ['good, café', 'bad'], label: [1n, 0n] })],
  ['own.csv', 'y;body\n1;good, café\n0;bad\n', { textColumns: 'body', labelColumn: 'y' }],
  ['bare.txt', '1\tgood, café\n0\tbad\n', { header: ['label', 'text'] }],
])('%s gives the same two sentences', async (name, content, options) => {
  expect(await read(fileWith(name, content), options)).toEqual([
    ['1', 'good, café'],
    ['0', 'bad'],
  ]);
});

test('the two texts of a pair stay apart, and groups come along', async () => {
  const path = fileWith('a.csv', 'hypothesis,genre,premise,gold_label\nb,news,a,neutral\n');
  expect(await read(path, { groups: ['genre'] })).toEqual([['neutral', 'news', 'a', 'b']]);
  expect(await read(path, { textColumns: ['hypothesis'] })).toEqual([['neutral', 'b']]);
});

test('every row is accounted for, with the line and the reason of one that is set aside', async () => {
  const path = fileWith('a.tsv', `text\tlabel\n>>>>\t1\nfine\t1\n\t0\nhidden\t-\n${'a'.repeat(20_001)}\t0\n`);
  expect(await read(path)).toEqual([
    ['1', '>>>>'],
    ['1', 'fine'],
    'a.tsv, line 4: its text is empty',
    'a.tsv, line 5: it has no label',
    'a.tsv, line 6: it is longer than the limit of 20,000 characters',
  ]);
});

test("AdvGLUE gives the task that fits the data, under its own columns' names", async () => {
  const folder = folderWith({
    'dev.json': JSON.stringify({
      sst2: [{ idx: 0, sentence: 'a', label: 1 }],
      rte: [{ sentence1: 'a', sentence2: 'b', label: 0 }],
    }),
    'singles.csv': 'body,label\na,1\n',
    'pairs.csv': 'text1,text2,label\na,b,1\n',
  });
  const beside = (name: string, options = {}) =>
    read(join(folder, 'dev.json'), { test: [join(folder, name)], ...options });
  expect(await beside('singles.csv', { textColumns: 'body' })).toEqual([['1', 'a']]);
  expect(await beside('pairs.csv', { task: 'rte' })).toEqual([['0', 'a', 'b']]);
  await expectRefusal(beside('pairs.csv'), /holds the tasks "sst2", "rte". Set data.task/);
  await expectRefusal(beside('pairs.csv', { task: 'sst2' }), /holds single sentences, but .* holds pairs/);
});

test.each<[string, string, RegExp, object?]>([
  ['a.csv', 'body,label\na,1\n', /no column named "text".*it has "body", "label".*data.textColumns/],
  ['a.csv', 'text,label\na,-\n', /No sample .* has a label/],
  ['a.csv', 'text,label\n', /has no samples/],
  ['a.csv', 'text,label\na,1\n', /names one column .* twice/, { textColumns: ['text', 'text'] }],
  ['a.json', '[{"text": "a", "lab', /not valid JSON.*truncated/],
  ['a.json', '[1]', /no list of objects/],
  ['a.json', '[{"text": ["a"], "label": 1}]', /"text" holds a list/],
])('a mistake in %s is refused with its fix (%#)', (name, content, message, options) =>
  expectRefusal(read(fileWith(name, content), options), message),
);

testWithData('the published files are read whole', async () => {
  const header = ['label', 'id1', 'id2', 'text1', 'text2'];
  const files = {
    'sst2/dev.tsv': 872,
    'mrpc/dev.tsv': 408,
    'mrpc/train.tsv': 3668,
    'mrpc/msr_paraphrase_test.txt': 1725,
    'advglue/dev.json': 148,
  };
  for (const [name, count] of Object.entries(files)) {
    expect((await read(sharedPath('text', name), { header })).filter(Array.isArray), name).toHaveLength(count);
  }
  expect((await read(sharedPath('text/mrpc/dev.tsv')))[0][2]).toMatch(/^"The foodservice pie/);
});

test.each<[string, string | Uint8Array, object?]>([
  ['a.txt', 'good, café\r\n\r\nbad\r\n'],
  ['a.csv', 'Export\n\ntext\n"good, café"\nbad\n'],
  ['a.tsv', 'idx\tsentence\n0\tgood, café\n1\tbad\n'],
  ['a.jsonl', '{"id":1,"text":"good, café"}\n{"text":"bad"}\n'],
  ['a.json', '[{"text":"good, café"},{"text":"bad"}]'],
  ['a.parquet', parquet({ text: ['good, café', 'bad'] })],
  ['labelled.csv', 'text;label\ngood, café;1\nbad;0\n', { labelled: false }],
  ['stars.csv', 'text;stars\ngood, café;5\nbad;1\n', { labelled: false }],
])('%s opens as unlabelled', async (name, content, options) => {
  const path = fileWith(name, content);
  expect(await read(path, options)).toEqual([
    ['', 'good, café'],
    ['', 'bad'],
  ]);
  expect((await openTexts(path, { test: [path], groups: [], ...options } as unknown as DataConfig)).labels).toEqual([]);
});

test('a line of plain text that reads like a header is a sentence like the others', async () => {
  const lines = ['It rained', 'Comment', 'Read, review, sign'];
  expect(await read(fileWith('a.txt', lines.join('\n')))).toEqual(lines.map((line) => ['', line]));
});

test('a column with another value in each row is not taken for labels', async () => {
  const rows = Array.from({ length: 30 }, (_, row) => `text ${row},/page/${row}\n`);
  expect((await read(fileWith('a.csv', `text,url\n${rows.join('')}`)))[29]).toEqual(['', 'text 29']);
});

test.each<[string, string, string, object?]>([
  ['another column', 'a.csv', 'text,stars\ngood,5\nbad,1\n'],
  ['a column of lists', 'a.jsonl', '{"text":"good","tags":[1]}\n'],
  ['data.labelColumn', 'a.csv', 'text\ngood\n', { labelColumn: 'y' }],
  ['data.labelled', 'a.csv', 'text\ngood\n', { labelled: true }],
  ['data.labelled, for plain text', 'a.txt', 'good\n', { labelled: true }],
  ['an empty column of labels', 'a.csv', 'text,label\ngood,\n'],
  ['a cell after a tab', 'a.txt', 'good\t1\nbad\t0\n'],
  ['a cell after a semicolon', 'a.txt', 'good;joy\nbad;anger\nfine;joy\n'],
  ['a number in front', 'a.txt', '1 good\n0 bad\n'],
  ["fastText's prefix", 'a.txt', '__label__a good\n__label__b bad\n'],
])('labels that %s suggests are not left out in silence', (_, name, content, options) =>
  expectRefusal(read(fileWith(name, content), options), /data\.labelled: false/),
);

test('the label -1 is kept, however it is written, since it may be a class', async () => {
  const rows = await read(fileWith('a.csv', 'text,label\na,-1\nb,-1.0\nc,0\n'));
  expect(rows.map(([label]) => label)).toEqual(['-1', '-1', '0']);
});
