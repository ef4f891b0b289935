import fc from 'fast-check';
import { expect, test } from 'vitest';
import { range, sum } from '../../../core/util/arrays.js';
import { deal, gather } from '../../../core/util/portions.js';

const costs = fc.array(fc.integer({ min: 0, max: 100 }), { maxLength: 200 });
const takers = fc.integer({ min: 1, max: 16 });

test('each item is dealt once, no portion of several is over the limit, and gathering restores the order', () => {
  fc.assert(
    fc.property(costs, takers, fc.nat(50), fc.integer({ min: 50, max: 500 }), (items, count, least, most) => {
      const portions = deal(items, { takers: count, least, most });
      expect(portions.flat().sort((a, b) => a - b)).toEqual(range(items.length));
      const held = portions.map((places) => places.map((place) => items[place]));
      expect(held.filter((portion) => portion.length > 1 && sum(portion) > most)).toEqual([]);
      expect(gather(portions, held)).toEqual(items);
    }),
    { seed: 1 },
  );
});

test('takers that take the next portion when free finish within one item of each other', () => {
  fc.assert(
    fc.property(costs, takers, (items, count) => {
      const busyUntil = range(count).map(() => 0);
      for (const places of deal(items, { takers: count, least: 0, most: Infinity })) {
        busyUntil[busyUntil.indexOf(Math.min(...busyUntil))] += sum(places.map((place) => items[place]));
      }
      expect(Math.max(...busyUntil)).toBeLessThanOrEqual(sum(items) / count + Math.max(0, ...items));
    }),
    { seed: 2 },
  );
});

test('a thousand small items make few portions', () => {
  expect(deal(Array(1000).fill(1), { takers: 2, least: 0, most: Infinity }).length).toBeLessThan(30);
});
