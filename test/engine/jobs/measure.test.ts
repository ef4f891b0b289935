import { expect, test } from 'vitest';
import { type Recipe, scaleStep } from '../../../core/recipes/recipe.js';
import { figuresOf, joinOutcomes, queriesOf } from '../../../core/samples/outcomes.js';
import type { Baseline } from '../../../core/samples/target.js';
import { genomeOf, randomStep } from '../../../core/search/variation/genome.js';
import { chunks, range } from '../../../core/util/arrays.js';
import { Random } from '../../../core/util/random.js';
import { type Measurement, measure, runTrial } from '../../../engine/jobs/measure.js';
import { classifier, pictures } from '../../support/onnx-models.js';
import { baselineOf, prepareWith, within } from '../support.js';

/** Two targets that share a view and one that has its own, on 80 samples that all three get right. */
async function bench() {
  const models = { a: classifier(), b: classifier({ batch: 4, head: 'softmax' }), c: classifier({ side: 16 }) };
  const files = Object.assign(
    pictures({ side: 24 }),
    ...Object.entries(models).map(([name, model]) => within(name, model)),
  );
  const { engine, prepared } = await prepareWith(files, { models: Object.keys(models), conditions: 'all' });
  const baselines = await Promise.all(prepared.targets.map((target) => baselineOf(engine, target)));
  const stored = (chosen: Baseline[]): Promise<string[]> =>
    Promise.all(chosen.map((each) => engine.store.putJson(each)));
  const strongest = (family: string): Recipe => {
    const operator = prepared.operators.filter((each) => each.family === family)[0];
    return { steps: [scaleStep(randomStep(operator, new Random(family)), 1000, prepared.operators)] };
  };
  const run = async (order: Partial<Measurement>, chosen = baselines) => {
    const usual = { recipe: strongest('photometric'), samples: range(80), seed: 0, minFidelity: 0, includeWrong: true };
    return (await measure(engine, { ...usual, baselines: await stored(chosen), ...order })).outcomes;
  };
  return { engine, operators: prepared.operators, baselines, stored, strongest, run };
}

test('outcomes depend on the seed, and not on shards or on the other targets', async () => {
  const { baselines, strongest, run } = await bench();
  const recipe = strongest('noise');
  const whole = await run({ recipe });
  for (const [target, baseline] of baselines.entries()) {
    const parts = [];
    for (const samples of chunks(range(80), 27)) parts.push((await run({ recipe, samples }, [baseline]))[0]);
    expect(joinOutcomes(parts)).toEqual(whole[target]);
  }
  expect(whole[1].fidelities).toEqual(whole[0].fidelities);
  expect(whole[2].fidelities).not.toEqual(whole[0].fidelities);
  expect((await run({ recipe, seed: 1 }))[0].fidelities).not.toEqual(whole[0].fidelities);
});

test('a change below the gate costs no query and is no flip', async () => {
  const { baselines, run } = await bench();
  const [[open], [shut]] = [await run({}), await run({ minFidelity: 1 })];
  expect(figuresOf(open, baselines[0]).flips?.value).toBeGreaterThan(0.3);
  expect(queriesOf(shut)).toBe(0);
  expect(figuresOf(shut, baselines[0])).toMatchObject({ flips: { value: 0 }, valid: { value: 0 } });
});

test('a selecting recipe keeps the denominator, and states its coverage', async () => {
  const { baselines, strongest, run } = await bench();
  const [everywhere] = await run({});
  const flipped = everywhere.predictions.findIndex((prediction, n) => prediction !== n % 4);
  const [byClass] = await run({
    recipe: { ...strongest('photometric'), select: { kind: 'class', label: flipped % 4 } },
  });
  expect(byClass.predictions).toEqual(everywhere.predictions.map((each, n) => (n % 4 === flipped % 4 ? each : null)));
  const figures = figuresOf(byClass, baselines[0]);
  expect(figures.coverage?.value).toBe(0.25);
  expect(figures.flips?.value).toBeCloseTo((figures.flipsWithinSelection?.value ?? 0) / 4);

  const unsure = { ...baselines[0], margins: range(80).map((n) => (n < 8 ? 0.1 : 0.9)) };
  const [byMargin] = await run(
    { recipe: { ...strongest('photometric'), select: { kind: 'low-margin', below: 0.5 } } },
    [unsure],
  );
  expect(figuresOf(byMargin, unsure).coverage?.value).toBe(0.1);
});

test('samples that are wrong when clean are queried only on request', async () => {
  const { baselines, run } = await bench();
  const weak = { ...baselines[0], passed: baselines[0].passed.fill(false, 0, 6) };
  expect((await run({ includeWrong: false }, [weak, baselines[1]])).map(queriesOf)).toEqual([74, 80]);
  expect((await run({}, [weak, baselines[1]])).map(queriesOf)).toEqual([80, 80]);
});

test('a trial repairs a recipe to the gate, and tallies at its place in the search order', async () => {
  const { engine, operators, baselines, stored, strongest } = await bench();
  const order = { baselines: await stored(baselines.slice(0, 2)), samples: range(32), seed: 0, operators };
  const countsOf = async (family: string, minFidelity: number, repair: boolean) => {
    const offspring = { ...genomeOf(strongest(family)), id: '1.0', origin: 'random' as const, parents: [] };
    return (await runTrial(engine, { ...order, minFidelity, trial: { offspring, from: 16, to: 48, repair } })).counts;
  };
  expect((await countsOf('noise', 0.7, false)).queries).toBe(0);
  expect((await countsOf('noise', 0.7, true)).queries).toBeGreaterThan(32);

  const { eligible, flips, failures } = await countsOf('photometric', 0, false);
  expect(eligible).toEqual([32, 32]);
  expect(flips[0]).toBeGreaterThan(0);
  expect(failures).toHaveLength(flips[0] + flips[1]);
  expect(failures.filter(([position, , prediction]) => position < 16 || prediction === position % 4)).toEqual([]);
});
