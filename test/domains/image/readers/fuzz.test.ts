import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { UserError } from '../../../../core/errors.js';
import { readClassNames } from '../../../../domains/labels.js';
import { cifarFile, fixture, idxFile, picture, readAll } from '../../../support/image-data.js';
import { folderWith } from '../../../support/scratch-files.js';

const bytesOf = (name: string): Buffer => readFileSync(fixture(name));
const idxImages = idxFile([3, 5, 6], picture(0).data);
const COMPANIONS = {
  'images-idx3-ubyte': idxImages,
  'labels-idx1-ubyte': idxFile([3], [0, 1, 2]),
  'x.npy': bytesOf('x_test.npy'),
  'y.npy': bytesOf('y_test.npy'),
};

/** A few changed bytes, half of them in the header, and sometimes a cut. */
function damaged(original: Buffer): fc.Arbitrary<Buffer> {
  const position = fc.oneof(fc.nat(Math.min(80, original.length - 1)), fc.nat(original.length - 1));
  const value = fc.oneof(fc.nat(255), fc.constantFrom(...Buffer.from('0149,"\n(){}[fU')));
  const edits = fc.array(fc.tuple(position, value), { maxLength: 4 });
  return fc.tuple(edits, fc.option(fc.nat(original.length), { freq: 2 })).map(([changes, length]) => {
    const bytes = Buffer.from(original);
    for (const [at, byte] of changes) bytes[at] = byte;
    return bytes.subarray(0, length ?? undefined);
  });
}

test.each<[string, Buffer, string?]>([
  ['images-idx3-ubyte', idxImages],
  ['images-idx3-ubyte.gz', gzipSync(idxImages)],
  ['labels-idx1-ubyte', COMPANIONS['labels-idx1-ubyte'], 'images-idx3-ubyte'],
  ['x.npy', COMPANIONS['x.npy']],
  ['y.npy', COMPANIONS['y.npy'], 'x.npy'],
  ['stored.npz', bytesOf('keras.npz')],
  ['deflated.npz', bytesOf('fortran.npz')],
  ['batch.bin', cifarFile([[1], [2]])],
  ['list.csv', Buffer.from('Title\npath,label\n"a, b.png",cat\nc.png,1\n')],
  ['list.jsonl', Buffer.from('{"path":"a.png","label":1}\n{"path":"b.png","label":"cat"}\n')],
  ['names.json', Buffer.from('{"id2label":{"0":["n01440764","tench"],"1":"cat"}}')],
])('a damaged %s is read or refused, and nothing else is thrown', async (name, original, opened = name) => {
  const folder = folderWith(COMPANIONS);
  const read = name === 'names.json' ? readClassNames : readAll;
  const outcomes = new Set<string>();
  const property = fc.asyncProperty(damaged(original), async (bytes) => {
    writeFileSync(join(folder, name), bytes);
    try {
      await read(join(folder, opened));
      outcomes.add('read');
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      outcomes.add('refused');
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 120 });
  expect(outcomes.size).toBe(2);
});
