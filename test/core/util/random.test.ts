import { expect, test } from 'vitest';
import { range, sum } from '../../../core/util/arrays.js';
import { deriveSeed, Random } from '../../../core/util/random.js';

test('a stream stays as it is, since stored splits and digests rest on it', () => {
  const random = new Random('aeb', 1);
  expect([deriveSeed('aeb', 1), random.uint32(), random.uint32()]).toEqual([3655673635, 1055819100, 2001186265]);
});

test('parts are not run together, and their order counts', () => {
  expect(
    new Set([deriveSeed(1, 23), deriveSeed(12, 3), deriveSeed(23, 1), deriveSeed(123), deriveSeed(123, '')]).size,
  ).toBe(5);
});

test('the first draws of neighbouring seeds are normal', () => {
  const draws = range(20_000).map((seed) => new Random(seed).normal());
  expect(sum(draws) / 20_000).toBeCloseTo(0, 1);
  expect(sum(draws.map((draw) => draw * draw)) / 20_000).toBeCloseTo(1, 1);
});

test('every order of a shuffle is equally likely', () => {
  const random = new Random(0);
  const orders = range(30_000).map(() => random.shuffled([1, 2, 3]).join(''));
  const shares = [...new Set(orders)].map((order) => orders.filter((each) => each === order).length / 30_000);
  expect(shares).toEqual(range(6).map(() => expect.closeTo(1 / 6, 2)));
});
