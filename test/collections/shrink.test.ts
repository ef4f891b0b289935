import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { shrinkCollection } from '../../collections/shrink.js';
import { COLLECTION_FILES } from '../support/readers.js';
import { folderWith } from '../support/scratch-files.js';

test('a collection whose table a spreadsheet has saved shrinks to what the untouched one does', async () => {
  const shrunk = async (table: string): Promise<string> => {
    const collection = folderWith({ ...COLLECTION_FILES, 'metadata.csv': table });
    const { folder } = await shrinkCollection({ collection, size: 1, out: folderWith({}) });
    return readFileSync(join(folder, 'metadata.csv'), 'utf8');
  };
  const clean = COLLECTION_FILES['metadata.csv'];
  const saved = clean
    .replaceAll(',', ';')
    .replaceAll('0.', '0,')
    .replaceAll(';ab12;', ';1,2E+07;')
    .replace(';1007;', ';1.007;')
    .replaceAll('/', '\\')
    .replace('file_name', 'File Name');
  const expected = await shrunk(clean);
  expect(
    expected
      .trim()
      .split('\n')
      .map((line) => clean.split('\n').includes(line)),
  ).toEqual([true, true]);
  expect(await shrunk(saved)).toBe(expected);
});
