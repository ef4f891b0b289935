import { expect, test } from 'vitest';
import { fileReader } from '../../../collections/format/sample-files.js';
import { folderWith } from '../../support/scratch-files.js';

test('a second model meets the same samples, of which only those beyond a bound are decoded again', async () => {
  const names = ['a', 'b', 'c'];
  const folder = folderWith({
    ...Object.fromEntries(names.map((name) => [name, name])),
    'metadata.csv': 'file_name,challenge,source_index\na,first,0\n',
  });
  const collection = {
    originals: names.map((file, sourceIndex) => ({ file, sourceIndex })),
    challenges: [{ id: 'first', changed: 1 }],
    preprocessing: {},
  };
  const decoded = [];
  const parse = async (bytes) => {
    decoded.push(String(bytes));
    return { sample: String(bytes) };
  };
  const reader = await fileReader(folder, collection, { parse, bytesOf: () => 50e6 });
  for (const place of [0, 1, 2, 0, 1, 2]) expect(await reader.clean([place])).toEqual([names[place]]);
  expect(decoded).toEqual(['a', 'b', 'c', 'c']);
});
