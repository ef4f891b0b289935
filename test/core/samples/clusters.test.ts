import fc from 'fast-check';
import { expect, test } from 'vitest';
import { clusterKeys, DisjointSets, keepingSplits } from '../../../core/samples/clusters.js';
import { heldOutOf, samplesOf } from '../../../core/samples/target.js';
import { range } from '../../../core/util/arrays.js';

/** The clusters, numbered in the order of their first samples. */
const numbered = (keys: number[] = []): number[] => keys.map((key) => [...new Set(keys)].indexOf(key));

test('samples that all differ have no clusters, and exact copies keep their own key and so their split', () => {
  expect(clusterKeys({ keys: [5, 6, 7] })).toBeUndefined();
  expect(clusterKeys({ keys: [5, 6, 5] })).toEqual([5, 6, 5]);
});

test('near copies take the least key among them', () => {
  const copies = new DisjointSets(4);
  copies.join(0, 2);
  copies.join(3, 2);
  expect(clusterKeys({ keys: [9, 1, 4, 6], copies })).toEqual([4, 1, 4, 4]);
});

test('a column joins its samples, and those without a value stand alone', () => {
  expect(numbered(clusterKeys({ keys: range(5), named: ['a', 'b', 'a', '', ''] }))).toEqual([0, 1, 0, 2, 3]);
});

test('copies under different names are one cluster, but a frame that two videos share does not join them', () => {
  expect(numbered(clusterKeys({ keys: [1, 1, 1, 2], named: ['a', 'b', '', 'c'] }))).toEqual([0, 0, 0, 1]);
  expect(numbered(clusterKeys({ keys: [0, 1, 2, 0, 3, 4], named: [...'aaabbb'] }))).toEqual([0, 0, 0, 1, 1, 1]);
});

test('a named cluster stays in its split when data is added', () => {
  fc.assert(
    fc.property(fc.array(fc.constantFrom(...'abcdef'), { minLength: 2 }), fc.nat(), (named, seed) => {
      const splitOf = (count: number): boolean[] => {
        const keys = range(count);
        return heldOutOf({ keys, clusters: clusterKeys({ keys, named: named.slice(0, count) }) }, seed);
      };
      const half = named.length >> 1;
      expect(splitOf(named.length).slice(0, half)).toEqual(splitOf(half));
    }),
    { seed: 1 },
  );
});

test('the first samples of a split are not all copies of one', () => {
  const keys = range(600).map((sample) => sample % 10);
  const first = samplesOf({ keys, clusters: keys, heldOut: keys.map(() => true) }, 'held-out', 0).slice(0, 60);
  expect(new Set(first.map((sample) => keys[sample])).size).toBe(10);
});

test('however later samples join the clusters of a first part, none of its search samples is held out', () => {
  const links = fc.array(fc.tuple(fc.nat(19), fc.nat(19)), { maxLength: 12 });
  const clustered = (size, pairs) => {
    const [keys, copies] = [range(size).map((n) => (n * 7) % 20), new DisjointSets(size)];
    for (const [a, b] of pairs) if (a < size && b < size) copies.join(a, b);
    return { keys, clusters: clusterKeys({ keys, copies }) };
  };
  fc.assert(
    fc.property(links, fc.nat(), (pairs, seed) => {
      const [part, all] = [clustered(8, pairs), clustered(20, pairs)];
      const clusters = keepingSplits(all, part, seed);
      const heldOut = heldOutOf({ keys: all.keys, clusters }, seed);
      expect(heldOutOf(part, seed).filter((wasHeldOut, sample) => !wasHeldOut && heldOut[sample])).toEqual([]);
      expect(numbered(clusters)).toEqual(numbered(all.clusters));
    }),
    { seed: 1 },
  );
});
