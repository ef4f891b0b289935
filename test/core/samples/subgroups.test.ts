import { expect, test } from 'vitest';
import { describeWhere, isMember, mostAffected, shrunkGap, subgroupsOf } from '../../../core/samples/subgroups.js';
import { range } from '../../../core/util/arrays.js';
import { Random } from '../../../core/util/random.js';

const samples = range(3000);
const random = new Random('subgroups');
const groups = {
  sex: samples.map(() => random.pick(['f', 'm'])),
  region: samples.map((i) => (i < 2 ? 'island' : random.pick(['north', 'south', 'east']))),
};

test('subgroups are the values and the pairs of values that occur', () => {
  const found = subgroupsOf({ a: ['x', 'x', 'y'], b: ['p', 'q', 'q'], same: ['s', 's', 's'] });
  const names = found.map(({ where }) => describeWhere(where));
  expect(names).toContain('a = y and b = q');
  expect(names).not.toContain('a = y and b = p');
  expect(names).not.toContain('same = s');
  expect(found[names.indexOf('a = x and b = q')].members).toEqual([false, true, false]);
  expect(subgroupsOf(undefined)).toEqual([]);
});

test.each([{ sex: 'f' }, { region: 'south' }, { region: 'east', sex: 'm' }])(
  'a weakness in %o is named as it is, and not as two unlucky samples',
  (where) => {
    const luck = new Random('hits');
    const hits = samples.filter((i) => i < 2 || luck.chance(isMember(where, groups, i) ? 0.4 : 0.1));
    expect(mostAffected(subgroupsOf(groups), samples, hits)?.where).toEqual(where);
  },
);

test('the cautious gap grows towards the plain one with the samples', () => {
  expect(shrunkGap({ hits: 1, total: 2 }, { hits: 11, total: 102 })).toBeLessThan(0.05);
  expect(shrunkGap({ hits: 5000, total: 10_000 }, { hits: 6000, total: 20_000 })).toBeCloseTo(0.4, 2);
  expect(mostAffected(subgroupsOf(groups), samples, [])).toBeNull();
});
