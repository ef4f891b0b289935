import { Readable } from 'node:stream';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { inPieces } from '../../files/bytes.js';
import { collect } from '../support/scratch-files.js';

test('a stream is cut at the same places wherever its chunks end', async () => {
  const chunks = fc.array(fc.uint8Array({ maxLength: 12 }).map((bytes) => Buffer.from(bytes)));
  await fc.assert(
    fc.asyncProperty(
      chunks,
      fc.integer({ min: 1, max: 20 }),
      fc.nat(20),
      fc.nat(20),
      async (given, length, first, gap) => {
        const whole = Buffer.concat(given);
        const expected: Buffer[] = [];
        for (let at = first; at < whole.length; at += length + gap) expected.push(whole.subarray(at, at + length));
        expect(await collect(inPieces(Readable.from(given), length, first, gap))).toEqual(expected);
      },
    ),
    { seed: 1 },
  );
});
