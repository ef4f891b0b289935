import fc from 'fast-check';
import { expect, test } from 'vitest';
import { isHeldOut, sampleKey, samplesOf } from '../../../core/samples/target.js';
import { range } from '../../../core/util/arrays.js';
import { sha256 } from '../../../core/util/hash.js';

const keysOf = (numbers: number[]): number[] => numbers.map((number) => sampleKey(sha256(String(number))));
const dataOf = (keys: number[]) => ({ keys, heldOut: keys.map((key) => isHeldOut(key, 0)) });

test('the splits are halves, and another split seed draws them anew', () => {
  const keys = keysOf(range(4000));
  expect(keys.every(Number.isSafeInteger)).toBe(true);
  expect(keys.filter((key) => isHeldOut(key, 0)).length / 4000).toBeCloseTo(0.5, 1);
  expect(keys.filter((key) => isHeldOut(key, 0) === isHeldOut(key, 1)).length / 4000).toBeCloseTo(0.5, 1);
});

test('samples keep their split and their order as data is added before them', () => {
  fc.assert(
    fc.property(fc.array(fc.nat(50)), fc.array(fc.nat(100)), fc.integer(), (first, added, seed) => {
      const [before, after] = [dataOf(keysOf(first)), dataOf(keysOf([...added, ...first]))];
      for (const split of ['search', 'held-out'] as const) {
        const kept = samplesOf(after, split, seed)
          .map((sample) => sample - added.length)
          .filter((sample) => sample >= 0);
        expect(kept).toEqual(samplesOf(before, split, seed));
      }
    }),
    { seed: 1 },
  );
});

test('every sample is in one split, and the seed changes only the order', () => {
  const data = dataOf(keysOf(range(100)));
  expect([...samplesOf(data, 'search', 0), ...samplesOf(data, 'held-out', 1)].sort((a, b) => a - b)).toEqual(
    range(100),
  );
  expect(samplesOf(data, 'search', 1)).not.toEqual(samplesOf(data, 'search', 0));
});
