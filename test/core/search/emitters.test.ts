import { expect, test } from 'vitest';
import type { SearchConfig } from '../../../core/config/schema.js';
import { inCollectives } from '../../../core/search/emitters/collectives.js';
import { crossover } from '../../../core/search/emitters/crossover.js';
import { type Emitter, withoutParents } from '../../../core/search/emitters/emitter.js';
import { mutation } from '../../../core/search/emitters/mutation.js';
import { openEnded } from '../../../core/search/emitters/open-ended.js';
import { seeds } from '../../../core/search/emitters/seeds.js';
import { beginSearch } from '../../../core/search/scheduler.js';
import type { SearchSpace } from '../../../core/search/space.js';
import { hashOf } from '../../../core/util/hash.js';
import { search, spaceWith, step } from './landscape.js';

const INHERITED = [{ steps: [step('blur0')] }];
const INJECTED = [{ steps: [step('noise0'), step('colour0')] }];

// A change of one of these means that stored searches go on differently, and that a seed gives other recipes.
test.each<[string, Partial<SearchConfig>, Partial<SearchSpace>]>([
  ['cdb869a72543', { collectives: false }, {}],
  ['fdd72cf06a39', { collectives: true }, {}],
  ['70514e907c20', { collectives: false, selection: 'rank', select: ['class'], gate: 'combinations' }, { targets: 2 }],
  ['2d405a8dac45', { strategy: 'random' }, {}],
  ['e7759b043595', { collectives: false, surrogate: false, maxLength: 1 }, { openEnded: true }],
])('the seed gives the trials %s with %j %j', (hash, settings, rest) => {
  const space = { ...spaceWith({ generations: 7, population: 12, ...settings }, 3), ...rest };
  const { asked } = search(space, undefined, beginSearch(space, INHERITED, [], INJECTED));
  expect(hashOf(asked).slice(0, 12)).toBe(hash);
});

test("a caller's own emitter fills the places that it takes, and leaves the rest to the next", () => {
  const own: Emitter = ({ number, random }) => ({
    draw: () => (number === 1 ? withoutParents({ steps: [step('blur0', random.next())] }, 'random') : null),
  });
  const { offspring } = search(spaceWith({ generations: 2, population: 12 }), undefined, undefined, [own, mutation]);
  expect(offspring.slice(0, 12).map(({ recipe }) => recipe.steps[0].operator)).toEqual(Array(12).fill('blur0'));
  expect(offspring.slice(12).map(({ origin }) => origin)).toEqual(Array(12).fill('mutation'));
});

test('emitters that need parents leave their places empty until there are some', () => {
  const space = spaceWith({ generations: 2, population: 4 });
  for (const emitters of [[crossover, mutation], [inCollectives([mutation])], [openEnded]]) {
    const { offspring } = search(space, undefined, beginSearch(space, INHERITED, []), [seeds, ...emitters]);
    expect(offspring.map(({ id }) => id)).toEqual(['1.0', '2.0', '2.1', '2.2', '2.3']);
  }
});
