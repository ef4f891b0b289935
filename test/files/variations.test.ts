import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { cleanText, READERS, type Reader, written } from '../support/readers.js';
import { expectRefusal, folderWith } from '../support/scratch-files.js';

type Rows = string[][];

const OF_ANY_FILE: Record<string, (text: string) => string | Buffer> = {
  'a byte-order mark': (text) => `\ufeff${text}`,
  CRLF: (text) => text.replaceAll('\n', '\r\n'),
  'no last line end': (text) => text.trimEnd(),
  'empty lines at the end': (text) => `${text}\n\n`,
  gzip: (text) => gzipSync(text),
};

const eachCell = (rows: Rows, change: (cell: string, row: number, column: number) => string): Rows =>
  rows.map((cells, row) => cells.map((cell, column) => change(cell, row, column)));
const padded = (rows: Rows, ...cells: string[]): string[] => rows[0].map((_, column) => cells[column] ?? '');
const withCommas = (rows: Rows): Rows => eachCell(rows, (cell) => cell.replace(/^(-?\d+)\.(\d+)$/, '$1,$2'));

/** Each gives other rows, or the text itself. */
const OF_TABLES: Record<string, (rows: Rows, reader: Reader) => Rows | string> = {
  'semicolons with decimal commas': (rows) => written(withCommas(rows), ';'),
  'tabs with decimal commas': (rows) => written(withCommas(rows), '\t'),
  'quotes around each cell': (rows) => rows.map((cells) => `"${cells.join('","')}"\n`).join(''),
  'a header in capitals': (rows, { bare }) => eachCell(rows, (cell, row) => (row || bare ? cell : cell.toUpperCase())),
  'labels in capitals in the last row': (rows, { labels = [] }) =>
    eachCell(rows, (cell, row, column) =>
      row === rows.length - 1 && labels.includes(column) ? cell.toUpperCase() : cell,
    ),
  'stray spaces': (rows) =>
    written(
      eachCell(rows, (cell) => ` ${cell} `),
      ';',
    ),
  'accents as marks of their own': (rows) => eachCell(rows, (cell) => cell.normalize('NFD')),
  backslashes: (rows, { paths = [] }) =>
    eachCell(rows, (cell, _, column) => (paths.includes(column) ? cell.replaceAll('/', '\\') : cell)),
  'empty rows': (rows) => rows.flatMap((cells) => [cells, padded(rows), []]),
  'an empty last column': (rows) => rows.map((cells) => [...cells, '']),
  'a title': (rows) => [['Quarterly export, final'], [], ...rows],
  'a title that is padded to the width': (rows, { bare }) =>
    bare ? rows : [padded(rows, 'Export'), padded(rows), ...rows],
  'details of the export': (rows, { bare }) =>
    bare || rows[0].length < 3 ? rows : [padded(rows, 'Exported', 'today'), padded(rows, 'Rows', '3'), ...rows],
  "Excel's line that names the delimiter": (rows) => `sep=;\n${written(rows, ';')}`,
  'everything that a German spreadsheet does': (rows) =>
    `\ufeff${written([['Export'], [], ...withCommas(rows), padded(rows)], ';').replaceAll('\n', '\r\n')}`,
};

function variationsOf(reader: Reader): [string, string | Buffer][] {
  const { content, delimiter } = reader;
  const tables = Object.entries(typeof content === 'string' ? {} : OF_TABLES).map(([name, vary]) => {
    const varied = vary(content as Rows, reader);
    return [name, typeof varied === 'string' ? varied : written(varied, delimiter)];
  });
  return [...Object.entries(OF_ANY_FILE).map(([name, vary]) => [name, vary(cleanText(reader))]), ...tables];
}

test.each(READERS)('$name reads like the clean file however it was saved', async (reader) => {
  const read = (content: string | Buffer): Promise<string> =>
    reader
      .read(join(folderWith({ ...reader.beside, [reader.file]: content }), reader.file))
      .then(JSON.stringify, String);
  const clean = await read(cleanText(reader));
  expect(clean).toContain(reader.holds);
  for (const [name, content] of variationsOf(reader)) expect.soft(await read(content), name).toBe(clean);
});

test.each(READERS)('$name is read in the encoding that is named, and refused without it', async (reader) => {
  const read = (
    encoding?: string,
    save = (text: string) => Buffer.from(`\ufeff${text}`, 'utf16le'),
  ): Promise<unknown> => {
    const files = Object.entries({ ...reader.beside, [reader.file]: cleanText(reader) }).map(([name, content]) => [
      name,
      typeof content === 'string' && (encoding || name === reader.file) ? save(content) : content,
    ]);
    return reader.read(join(folderWith(Object.fromEntries(files)), reader.file), encoding);
  };
  const fix = reader.isAlwaysUtf8 ? 'Save it as UTF-8\\.' : 'name its encoding in (data\\.|--)encoding';
  await expectRefusal(read(), new RegExp(`${reader.file}, line 1: the text is not valid UTF-8.*${fix}`));
  if (!reader.isAlwaysUtf8) expect(await read('utf-16le')).toEqual(await read(undefined, Buffer.from));
});
