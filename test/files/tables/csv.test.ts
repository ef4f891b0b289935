import { parse } from 'csv-parse/sync';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { csvText, unmarked } from '../../../files/tables/csv.js';
import { readTable } from '../../../files/tables/stream.js';
import { collect, fileWith } from '../../support/scratch-files.js';

test('no text that we write starts a formula, and each reads back as it was', async () => {
  const cell = fc
    .string({ unit: fc.constantFrom(...`=+-@＝' é,;|\t"\n1`), maxLength: 4 })
    .map((text) => `${text.trimStart()}x`);
  const columns = ['a', 'b'].map((name) => ({ names: [name], setting: '' }));
  const property = fc.asyncProperty(fc.array(fc.tuple(cell, cell), { maxLength: 20 }), async (rows) => {
    const text = csvText([['a', 'b'], ...rows]);
    expect(
      parse(text, { bom: true })
        .flat()
        .filter((each) => /^\s*[=+\-@＝]/.test(each)),
    ).toEqual([]);
    const found = await collect(readTable(fileWith('a.csv', text), columns));
    expect(found.map(({ cells }) => cells.map(unmarked))).toEqual(rows);
  });
  await fc.assert(property, { seed: 1, numRuns: 40 });
});

test('numbers stay numbers, and only a file with accents has a byte-order mark', () => {
  expect([csvText([[-1, '-1', null]]), csvText([['é']])]).toEqual(["-1,'-1,\n", '\ufeffé\n']);
});
