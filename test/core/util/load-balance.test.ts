import fc from 'fast-check';
import { expect, test } from 'vitest';
import { range, sum } from '../../../core/util/arrays.js';
import { restoreOrder, splitByCost } from '../../../core/util/load-balance.js';

const costs = fc.array(fc.integer({ min: 0, max: 100 }), { maxLength: 200 });
const workers = fc.integer({ min: 1, max: 16 });

test('each item is dealt once, no group of several is over the limit, and gathering restores the order', () => {
  fc.assert(
    fc.property(costs, workers, fc.nat(50), fc.integer({ min: 50, max: 500 }), (items, count, least, most) => {
      const groups = splitByCost(items, { workers: count, least, most });
      expect(groups.flat().sort((a, b) => a - b)).toEqual(range(items.length));
      const held = groups.map((places) => places.map((place) => items[place]));
      expect(held.filter((group) => group.length > 1 && sum(group) > most)).toEqual([]);
      expect(restoreOrder(groups, held)).toEqual(items);
    }),
    { seed: 1 },
  );
});

test('workers that take the next group when free finish within one item of each other', () => {
  fc.assert(
    fc.property(costs, workers, (items, count) => {
      const busyUntil = range(count).map(() => 0);
      for (const places of splitByCost(items, { workers: count, least: 0, most: Infinity })) {
        busyUntil[busyUntil.indexOf(Math.min(...busyUntil))] += sum(places.map((place) => items[place]));
      }
      expect(Math.max(...busyUntil)).toBeLessThanOrEqual(sum(items) / count + Math.max(0, ...items));
    }),
    { seed: 2 },
  );
});

test('a thousand small items make few groups', () => {
  expect(splitByCost(Array(1000).fill(1), { workers: 2, least: 0, most: Infinity }).length).toBeLessThan(30);
});
