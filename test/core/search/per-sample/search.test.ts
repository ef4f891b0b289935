import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import type { Edit, Editor } from '../../../../core/search/per-sample/editor.js';
import type { SearchedSample } from '../../../../core/search/per-sample/oracle.js';
import { type PerSampleSettings, searchInBatches, searchSample } from '../../../../core/search/per-sample/search.js';
import { OperatorPriors } from '../../../../core/search/variation/operator-stats.js';
import { range, sum } from '../../../../core/util/arrays.js';
import { fidelityOf, harmOf, OPERATORS, step } from '../landscape.js';

/** A sample is a list of numbers, and the model is right while their sum is above 0. */
type Sample = number[];

const SETTINGS: PerSampleSettings = {
  recipes: [],
  rejected: [],
  priors: new OperatorPriors({}, OPERATORS),
  gate: { minFidelity: 0.9, scope: 'every', declared: [] },
  maxLength: 4,
  queriesPerSample: 300,
};

async function run(samples: SearchedSample<Sample>[], settings: Partial<PerSampleSettings> = {}) {
  const asked: Sample[] = [];
  const searches = samples.map((searched) => searchSample(searched, { ...SETTINGS, ...settings }));
  const results = await searchInBatches(searches, async (samples) => {
    asked.push(...samples);
    return samples.map((sample) => ({
      prediction: Number(sum(sample) <= 0),
      passed: sum(sample) > 0,
      margin: sum(sample),
    }));
  });
  return { results, asked };
}

describe('with recipes', () => {
  const sampleOf = (toughness: number, frailty = 1): SearchedSample<Sample> => ({
    sample: [toughness],

    seed: Math.round(1000 * toughness),
    change: async (steps) => ({
      sample: [toughness - harmOf({ steps })],
      fidelity: 1 - frailty * (1 - fidelityOf({ steps })),
    }),
  });

  test('a flip is valid and can be made again, queries are counted and capped, and company changes nothing', () =>
    fc.assert(
      fc.asyncProperty(
        fc.array(fc.integer({ min: 1, max: 60 }), { minLength: 1, maxLength: 4 }),
        fc.integer({ min: 1, max: 40 }),
        async (percents, queriesPerSample) => {
          const samples = percents.map((each) => sampleOf(each / 100));
          const { results, asked } = await run(samples, { queriesPerSample });
          expect(sum(results.map(({ queries }) => queries))).toBe(asked.length);
          expect((await run([samples[0]], { queriesPerSample })).results[0]).toEqual(results[0]);
          for (const [i, { queries, flip }] of results.entries()) {
            expect(flip ? queries <= queriesPerSample : queries === queriesPerSample).toBe(true);
            if (!flip || !('recipe' in flip.change)) continue;
            const { sample, fidelity } = await samples[i].change(flip.change.recipe.steps);
            expect([sum(sample) <= 0, fidelity >= 0.9, fidelity]).toEqual([true, true, flip.fidelity]);
          }
        },
      ),
      { seed: 1, numRuns: 20 },
    ));

  test("it breeds a flip that no single step gives, and the archive's recipe then finds it at once, fitted to the sample", async () => {
    const [{ flip, queries }] = (await run([sampleOf(0.36)])).results;
    const recipe = flip && 'recipe' in flip.change ? flip.change.recipe : { steps: [] };
    expect([recipe.steps.length > 1, queries > 1]).toEqual([true, true]);
    const [again] = (await run([sampleOf(0.2, 2)], { recipes: [recipe] })).results;
    expect([again.queries, again.flip?.prediction]).toEqual([1, 1]);
  });

  test('a sample that nothing can change validly costs no query, and rejected recipes are not used', async () => {
    const brittle = { ...sampleOf(0.01), change: async () => ({ sample: [-1], fidelity: 0 }) };
    expect((await run([brittle])).results).toEqual([{ queries: 0, flip: null }]);
    const only = { priors: new OperatorPriors({}, OPERATORS.slice(0, 1)), recipes: [{ steps: [step('blur0')] }] };
    const rejected = range(9).map((i) => ({ steps: [step('blur0', 0.5, 0.5 * 1.68 ** i)] }));
    const everyCount = rejected.flatMap(({ steps: [{ operator, parameters }] }) =>
      range(9, -3).map((count) => ({ steps: [{ operator, parameters: { ...parameters, count } }] })),
    );
    expect((await run([sampleOf(0.001)], only)).results[0].flip).not.toBeNull();
    expect((await run([sampleOf(0.001)], { ...only, rejected: everyCount })).results).toEqual([
      { queries: 0, flip: null },
    ]);
  });
});

describe("with a domain's edits", () => {
  /** Each site's edits set it to one of its `choices`, and at most `most` sites may change. */
  function sampleOf(sample: Sample, choices: number[][], most: number): SearchedSample<Sample> {
    const edited = (edits: Edit[]): Sample =>
      edits.reduce((each, { site, value }) => each.with(site, Number(value)), sample);
    const editor: Editor<Sample> = {
      sites: async () =>
        choices.map((values, site) => ({
          probe: sample.with(site, 0),
          edits: values.map((value) => ({ site, operator: 'set', value: String(value) })),
        })),
      apply: async (_, candidates) =>
        candidates.map((edits) => ({ sample: edited(edits), fidelity: Number(edits.length <= most) })),
      describe: () => '',
    };
    return { sample, seed: 0, editor, change: async () => ({ sample, fidelity: 1 }) };
  }
  const valuesOf = ({ flip }: Awaited<ReturnType<typeof run>>['results'][0]) =>
    flip && 'edits' in flip.change ? flip.change.edits.map(({ site, value }) => `${site}=${value}`) : null;

  test('the sites that matter most go first, and each keeps its best edit', async () => {
    const { results } = await run([sampleOf([1, 5, 1, 4], [[0.9], [4, 0], [0.9], [-3, 3]], 2)]);
    expect([valuesOf(results[0]), results[0].queries]).toEqual([['1=0', '3=-3'], 1 + 4 + 2 + 2]);
  });

  test('where the gate is full, a better edit takes the place of the weakest', async () => {
    const { results } = await run([sampleOf([5, 4, 1], [[0], [3.5], [-5]], 2)]);
    expect(valuesOf(results[0])).toEqual(['0=0', '2=-5']);
  });

  test('neither a probe nor an invalid edit is a flip, and the invalid one costs no query', async () => {
    const { results, asked } = await run([sampleOf([5, -1], [[-9], [-9]], 0)]);
    expect([results[0].flip, asked]).toEqual([
      null,
      [
        [5, -1],
        [0, -1],
        [5, 0],
      ],
    ]);
  });

  test('a long sample keeps most of its queries for edits', async () => {
    const long = sampleOf(
      range(500).map(() => 1),
      range(500).map(() => [-100]),
      10,
    );
    expect(valuesOf((await run([long], { queriesPerSample: 30 })).results[0])).toHaveLength(5);
  });
});
