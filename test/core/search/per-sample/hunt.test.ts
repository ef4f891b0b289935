import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Lore } from '../../../../core/search/ledger.js';
import type { Edit, Editor } from '../../../../core/search/per-sample/editor.js';
import { type HuntRules, hunt, huntTogether } from '../../../../core/search/per-sample/hunt.js';
import type { Quarry } from '../../../../core/search/per-sample/quarry.js';
import { range, sum } from '../../../../core/util/arrays.js';
import { fidelityOf, harmOf, OPERATORS, step } from '../landscape.js';

/** A sample is a list of numbers, and the model is right while their sum is above 0. */
type Sample = number[];

const RULES: HuntRules = {
  recipes: [],
  rejected: [],
  lore: new Lore({}, OPERATORS),
  gate: { minFidelity: 0.9, scope: 'every', declared: [] },
  maxLength: 4,
  queriesPerSample: 300,
};

async function run(quarries: Quarry<Sample>[], rules: Partial<HuntRules> = {}) {
  const asked: Sample[] = [];
  const hunts = quarries.map((quarry) => hunt(quarry, { ...RULES, ...rules }));
  const hunted = await huntTogether(hunts, async (samples) => {
    asked.push(...samples);
    return samples.map((sample) => ({
      prediction: Number(sum(sample) <= 0),
      passed: sum(sample) > 0,
      margin: sum(sample),
    }));
  });
  return { hunted, asked };
}

describe('with recipes', () => {
  const quarryOf = (toughness: number, frailty = 1): Quarry<Sample> => ({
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
          const quarries = percents.map((each) => quarryOf(each / 100));
          const { hunted, asked } = await run(quarries, { queriesPerSample });
          expect(sum(hunted.map(({ queries }) => queries))).toBe(asked.length);
          expect((await run([quarries[0]], { queriesPerSample })).hunted[0]).toEqual(hunted[0]);
          for (const [i, { queries, flip }] of hunted.entries()) {
            expect(flip ? queries <= queriesPerSample : queries === queriesPerSample).toBe(true);
            if (!flip || !('recipe' in flip.way)) continue;
            const { sample, fidelity } = await quarries[i].change(flip.way.recipe.steps);
            expect([sum(sample) <= 0, fidelity >= 0.9, fidelity]).toEqual([true, true, flip.fidelity]);
          }
        },
      ),
      { seed: 1, numRuns: 20 },
    ));

  test("it breeds a flip that no single step gives, and the archive's recipe then finds it at once, fitted to the sample", async () => {
    const [{ flip, queries }] = (await run([quarryOf(0.36)])).hunted;
    const recipe = flip && 'recipe' in flip.way ? flip.way.recipe : { steps: [] };
    expect([recipe.steps.length > 1, queries > 1]).toEqual([true, true]);
    const [again] = (await run([quarryOf(0.2, 2)], { recipes: [recipe] })).hunted;
    expect([again.queries, again.flip?.prediction]).toEqual([1, 1]);
  });

  test('a sample that nothing can change validly costs no query, and rejected recipes are not used', async () => {
    const brittle = { ...quarryOf(0.01), change: async () => ({ sample: [-1], fidelity: 0 }) };
    expect((await run([brittle])).hunted).toEqual([{ queries: 0, flip: null }]);
    const only = { lore: new Lore({}, OPERATORS.slice(0, 1)), recipes: [{ steps: [step('blur0')] }] };
    const rejected = range(9).map((i) => ({ steps: [step('blur0', 0.5, 0.5 * 1.68 ** i)] }));
    const everyCount = rejected.flatMap(({ steps: [{ operator, parameters }] }) =>
      range(9, -3).map((count) => ({ steps: [{ operator, parameters: { ...parameters, count } }] })),
    );
    expect((await run([quarryOf(0.001)], only)).hunted[0].flip).not.toBeNull();
    expect((await run([quarryOf(0.001)], { ...only, rejected: everyCount })).hunted).toEqual([
      { queries: 0, flip: null },
    ]);
  });
});

describe("with a domain's edits", () => {
  /** Each site's edits set it to one of its `choices`, and at most `most` sites may change. */
  function quarryOf(sample: Sample, choices: number[][], most: number): Quarry<Sample> {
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
  const valuesOf = ({ flip }: Awaited<ReturnType<typeof run>>['hunted'][0]) =>
    flip && 'edits' in flip.way ? flip.way.edits.map(({ site, value }) => `${site}=${value}`) : null;

  test('the sites that matter most go first, and each keeps its best edit', async () => {
    const { hunted } = await run([quarryOf([1, 5, 1, 4], [[0.9], [4, 0], [0.9], [-3, 3]], 2)]);
    expect([valuesOf(hunted[0]), hunted[0].queries]).toEqual([['1=0', '3=-3'], 1 + 4 + 2 + 2]);
  });

  test('where the gate is full, a better edit takes the place of the weakest', async () => {
    const { hunted } = await run([quarryOf([5, 4, 1], [[0], [3.5], [-5]], 2)]);
    expect(valuesOf(hunted[0])).toEqual(['0=0', '2=-5']);
  });

  test('neither a probe nor an invalid edit is a flip, and the invalid one costs no query', async () => {
    const { hunted, asked } = await run([quarryOf([5, -1], [[-9], [-9]], 0)]);
    expect([hunted[0].flip, asked]).toEqual([
      null,
      [
        [5, -1],
        [0, -1],
        [5, 0],
      ],
    ]);
  });

  test('a long sample keeps most of its queries for edits', async () => {
    const long = quarryOf(
      range(500).map(() => 1),
      range(500).map(() => [-100]),
      10,
    );
    expect(valuesOf((await run([long], { queriesPerSample: 30 })).hunted[0])).toHaveLength(5);
  });
});
