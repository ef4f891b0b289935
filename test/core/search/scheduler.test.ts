import fc from 'fast-check';
import { expect, test } from 'vitest';
import type { SearchConfig } from '../../../core/config/schema.js';
import { familiesOf, fitsOperators, recipeSchema } from '../../../core/recipes/recipe.js';
import { archiveOf, finalistsOf } from '../../../core/search/archive.js';
import { promotionsOf } from '../../../core/search/racing/rungs.js';
import { costOf } from '../../../core/search/racing/trials.js';
import {
  ask,
  beginSearch,
  expectedQueries,
  isFinished,
  type SearchState,
  tell,
} from '../../../core/search/scheduler.js';
import { OperatorPriors } from '../../../core/search/variation/operator-stats.js';
import { range, sum } from '../../../core/util/arrays.js';
import { candidate, FAMILIES, OPERATORS, search, spaceWith, step, trueFlipRate } from './landscape.js';

const SEEDED = { seed: 1, numRuns: 25 };
const spaces = fc
  .tuple(
    fc.record({
      strategy: fc.constantFrom('genetic', 'random'),
      selection: fc.constantFrom('tournament', 'rank'),
      objective: fc.constantFrom('flips', 'flips', 'disparity'),
      racing: fc.constantFrom(true, true, false),
      phylogeny: fc.constantFrom(true, true, false),
      surrogate: fc.boolean(),
      collectives: fc.boolean(),
      generations: fc.constant(7),
      queries: fc.integer({ min: 1, max: 6000 }),
      population: fc.integer({ min: 2, max: 12 }),
      maxLength: fc.integer({ min: 1, max: 6 }),
      firstSamples: fc.integer({ min: 1, max: 30 }),
      elites: fc.integer({ min: 0, max: 20 }),
      crossoverRate: fc.constantFrom(0, 0.5, 1),
      adaptiveWeights: fc.boolean(),
      select: fc.subarray(['class', 'low-margin']),
    }),
    fc.nat(),
    fc.integer({ min: 1, max: 3 }),
    fc.integer({ min: 1, max: OPERATORS.length }),
    fc.integer({ min: 1, max: 500 }),
  )
  .map(([settings, seed, targets, operators, samples]) => ({
    ...spaceWith(settings as Partial<SearchConfig>, seed, targets),
    operators: OPERATORS.slice(0, operators),
    samples,
  }));

test('every bred recipe fits its operators and the length limit, and names parents that were made before it', () => {
  fc.assert(
    fc.property(spaces, (space) => {
      const ids = new Set<string>();
      for (const { id, parents, recipe } of search(space).offspring) {
        expect(recipeSchema.safeParse(recipe).success && fitsOperators(recipe, space.operators)).toBe(true);
        expect(recipe.steps.length).toBeLessThanOrEqual(space.settings.maxLength);
        expect(!ids.has(id) && parents.every((parent) => ids.has(parent))).toBe(true);
        ids.add(id);
      }
    }),
    SEEDED,
  );
});

test('a generation never asks for more queries than are left, or for samples that are not there', () => {
  fc.assert(
    fc.property(spaces, (space) => {
      const { asked, summaries } = search(space);
      for (const [generation, trials] of asked.entries()) {
        const spent = summaries[generation - 1]?.queries ?? 0;
        expect(spent + sum(trials.map((trial) => costOf(trial, space)))).toBeLessThanOrEqual(
          space.settings.queries ?? 0,
        );
        expect(trials.length > 0 && trials.every(({ from, to }) => from < to && to <= space.samples)).toBe(true);
      }
    }),
    SEEDED,
  );
});

test('a recipe meets no sample twice, and all that it has met are one range', () => {
  fc.assert(
    fc.property(spaces, (space) => {
      const { asked, state } = search(space);
      for (const { id, start = 0, counts } of state.candidates) {
        const own = asked.flat().filter(({ offspring }) => offspring.id === id);
        const met = own.flatMap(({ from, to }) => range(to - from, from)).sort((a, b) => a - b);
        expect(met).toEqual(range(counts.samples, start));
      }
    }),
    SEEDED,
  );
});

test('a search that passes through JSON after each generation is the same search', () => {
  const throughJson = (state: SearchState): SearchState => JSON.parse(JSON.stringify(state));
  fc.assert(
    fc.property(spaces, (space) => {
      expect(search(space, throughJson)).toEqual(search(space));
    }),
    { ...SEEDED, numRuns: 12 },
  );
});

test('the state stays bounded over 150 generations', () => {
  const weights = { challenge: 0.6, diversity: 0.3, complexity: 0.1, novelty: 0.1 };
  const sizes: number[] = [];
  search(spaceWith({ generations: 150, population: 8, weights, select: ['class'] }), (state) => {
    sizes.push(JSON.stringify(state).length);
    return state;
  });
  expect(sizes).toHaveLength(150);
  expect(Math.max(...sizes)).toBeLessThan(150_000);
  expect(sizes[149]).toBeLessThan(1.5 * sizes[49]);
});

test('at equal queries the genetic strategy beats the random one, and keeps every family', () => {
  const outcome = (strategy: SearchConfig['strategy'], seed: number) => {
    const space = spaceWith({ strategy, queries: 10_000 }, seed);
    const { candidates, operatorStats } = search(space).state;
    const finalists = finalistsOf(candidates, space, operatorStats).map(({ recipe }) => recipe);
    return {
      best: trueFlipRate(finalists[0]),
      kinds: finalists.map((recipe) => familiesOf(recipe, OPERATORS).join('+')),
    };
  };
  const [genetic, random] = (['genetic', 'random'] as const).map((strategy) =>
    range(3).map((seed) => outcome(strategy, seed)),
  );
  expect(sum(genetic.map(({ best }) => best))).toBeGreaterThan(1.15 * sum(random.map(({ best }) => best)));
  for (const { kinds } of genetic) expect(kinds).toEqual(expect.arrayContaining(FAMILIES));
});

const SHORT = { generations: 10, population: 12 };
const weights = spaceWith().settings.weights;

test.each<Partial<SearchConfig>>([
  { selection: 'rank' },
  { tournamentSize: 1 },
  { weights: { ...weights, challenge: 0.1 } },
  { weights: { ...weights, diversity: 0 } },
  { weights: { ...weights, complexity: 1 } },
  { weights: { ...weights, novelty: 1 } },
  { adaptiveWeights: true },
  { select: ['class'] },
  { elites: 0 },
  { crossoverRate: 0.9 },
  { maxLength: 1 },
  { racing: false },
  { repair: false },
  { phylogeny: false },
  { surrogate: false },
  { collectives: true },
])('%j changes which recipes are bred', (setting) => {
  const bred = (settings: Partial<SearchConfig>) =>
    search(spaceWith({ ...SHORT, phylogeny: true, ...settings })).offspring.map(({ recipe }) => recipe);
  expect(bred(setting)).not.toEqual(bred({}));
});

test("the random control has none of the evolver's parts, and begins on 16 samples", () => {
  const control = (on: boolean) =>
    search(spaceWith({ ...SHORT, strategy: 'random', phylogeny: on, surrogate: on, collectives: on })).asked;
  expect(control(true)).toEqual(control(false));
  expect(control(true)[0].map(({ from, to, repair }) => [from, to, repair])).toEqual(
    range(12).map(() => [0, 16, false]),
  );
});

test('the first generation tries every operator once, on its own', () => {
  const [first] = search(spaceWith({ generations: 1, population: 8 })).asked;
  expect(first.map(({ offspring }) => offspring.recipe.steps.map(({ operator }) => operator).join()).sort()).toEqual(
    OPERATORS.map(({ name }) => name).sort(),
  );
});

test('with several targets, children begin on one, and enter the archive only once all have met them', () => {
  const space = spaceWith({ generations: 8 }, 0, 3);
  const { asked } = search(space, (state) => {
    for (const { counts } of archiveOf(state.candidates, space))
      expect(Math.min(...counts.eligible)).toBeGreaterThan(0);
    return state;
  });
  expect(new Set(asked.flat().flatMap(({ targets }) => targets ?? []))).toEqual(new Set([0, 1, 2]));
  const plain = search(spaceWith({ generations: 8, phylogeny: false }, 0, 3)).asked.flat();
  expect(plain.filter(({ targets }) => targets)).toEqual([]);
});

test('collectives are off by default, and so is phylogeny with one target', () => {
  expect(search(spaceWith(SHORT)).asked).toEqual(
    search(spaceWith({ ...SHORT, phylogeny: false, collectives: false })).asked,
  );
});

test('another seed gives another search', () => {
  expect(search(spaceWith(SHORT, 1)).offspring).not.toEqual(search(spaceWith(SHORT, 2)).offspring);
});

test('selection rules and crossover appear only when asked for', () => {
  const { offspring: plain } = search(spaceWith({ ...SHORT, crossoverRate: 0 }));
  expect(plain.filter(({ recipe, origin }) => recipe.select || origin === 'crossover')).toEqual([]);
  const { offspring } = search(spaceWith({ generations: 10, select: ['class', 'low-margin'] }));
  expect(new Set(offspring.map(({ recipe }) => recipe.select?.kind))).toEqual(
    new Set([undefined, 'class', 'low-margin']),
  );
});

test('inherited recipes that still fit are tried first, and once', () => {
  const space = spaceWith({ generations: 2, population: 8, maxLength: 1 });
  const fitting = { steps: [step('blur0')] };
  const unfit = [[step('gone')], [step('blur0', 7)], [step('blur0'), step('noise0')]].map((steps) => ({ steps }));
  const { offspring } = search(space, undefined, beginSearch(space, [...unfit, fitting], []));
  expect(offspring.filter(({ origin }) => origin === 'inherited')).toMatchObject([{ id: '1.0', recipe: fitting }]);
});

test('a search in which nothing passes the gate ends by itself', () => {
  const space = spaceWith({ queries: 10_000, population: 4 });
  const { counts } = candidate('', [], { samples: 16, queries: 0, flips: [0], fidelity: 0 });
  let state = beginSearch(space, [], []);
  while (!isFinished(state, space) && state.generation < 100) {
    const trials = ask(state, space);
    state = tell(
      state,
      trials,
      trials.map(({ offspring }) => ({ recipe: offspring.recipe, counts })),
      space,
    ).state;
  }
  expect(state).toMatchObject({ generation: 20, queries: 0 });
});

test('the expected cost errs on the high side by less than double, and keeps to the cap', () => {
  const space = spaceWith({ generations: 12 });
  const spent = search(space).state.queries;
  expect(expectedQueries(space)).toBeGreaterThan(spent);
  expect(expectedQueries(space)).toBeLessThan(2 * spent);
  expect(expectedQueries(spaceWith({ queries: 500 }))).toBe(500);
});

test('the first finalists are not copies of one recipe with an idle step each', () => {
  const flips = (count: number) => ({ samples: 100, queries: 100, eligible: [100], flips: [count], fidelity: 85 });
  const core = [step('blur0'), step('noise0')];
  const candidates = [
    candidate('best', core, flips(90)),
    candidate('copy', [...core, step('colour0')], flips(89)),
    candidate('other', [step('colour1'), step('weather1')], flips(60)),
  ];
  expect(finalistsOf(candidates, spaceWith({ finalists: 8 })).map(({ id }) => id)).toEqual(['best', 'other', 'copy']);
});

test('a very lucky child does not take the niche of its proven parent', () => {
  const bred = (id: string, flips: number, samples: number) => ({
    ...candidate(id, [step('blur0')], {
      samples,
      queries: samples,
      eligible: [samples],
      flips: [flips],
      fidelity: 0.82 * samples,
    }),
    estimate: 0.6,
  });
  expect(archiveOf([bred('lucky', 21, 24), bred('proven', 138, 216)], spaceWith()).map(({ id }) => id)).toEqual([
    'proven',
  ]);
});

test('recipes that flip none of their first samples still get more, the most pressing first', () => {
  const unflipped = (confidenceLost: number) => ({
    samples: 16,
    queries: 16,
    eligible: [16],
    flips: [0],
    confidenceLost,
  });
  const candidates = [
    candidate('mild', [step('blur0')], unflipped(0.5)),
    candidate('pressing', [step('noise0')], unflipped(3)),
    candidate('invalid', [step('colour0')], { ...unflipped(0), queries: 0 }),
  ];
  expect(
    promotionsOf(candidates, spaceWith({ firstSamples: 16 }), 0, new OperatorPriors({}, OPERATORS)).map(
      ({ candidate }) => candidate.id,
    ),
  ).toEqual(['pressing', 'mild']);
});

test('operators without parameters, as tables have, are bred like any others', () => {
  const operators = OPERATORS.slice(0, 4).map((spec) => ({ ...spec, parameters: [], ungated: true }));
  const space = { ...spaceWith({ generations: 8 }), operators };
  let state = beginSearch(space, [], []);
  while (!isFinished(state, space)) {
    const trials = ask(state, space);
    const results = trials.map(({ offspring: { recipe }, from, to }) => {
      const counts = { samples: to - from, queries: to - from, eligible: [to - from] };
      return {
        recipe,
        counts: {
          ...counts,
          flips: [Math.floor(((to - from) * recipe.steps.length) / 8)],
          confidenceLost: 0,
          fidelity: 1,
          failures: [],
        },
      };
    });
    state = tell(state, trials, results, space).state;
  }
  expect(archiveOf(state.candidates, space)[0].recipe.steps.length).toBeGreaterThan(2);
});

test('a search ends once it has stopped gaining, unless it has found nothing past the limit', () => {
  const whole = search(spaceWith({ queries: 30_000 }));
  const patient = spaceWith({ queries: 30_000, patience: 8000 });
  const { state, summaries } = search(patient);
  expect(state.queries).toBeLessThan(25_000);
  expect(state.queries - state.lastGain.queries).toBeGreaterThanOrEqual(8000);
  expect(summaries).toEqual(whole.summaries.slice(0, summaries.length));
  expect(search({ ...patient, patienceAbove: 0.99 }).state.queries).toBe(whole.state.queries);
});
