import { expect, test } from 'vitest';
import { resolveConditions } from '../../../core/recipes/conditions.js';
import { gateOf, isGated } from '../../../core/recipes/gate.js';
import { stepGrid } from '../../../core/recipes/grid.js';
import { range } from '../../../core/util/arrays.js';
import { InputRefused, UserError } from '../../../core/util/errors.js';
import { Random } from '../../../core/util/random.js';
import { unitOf } from '../../../domains/table/change/units.js';
import { withRefusals } from '../../../domains/table/preprocess/refusals.js';
import { fitted } from '../../support/fitted-domain.js';
import { fileWith } from '../../support/scratch-files.js';
import { linear } from './support.js';

async function table(settings = {}, data = {}) {
  const random = new Random('incidents');
  const rows = range(400).map((i) => [
    20 + random.int(50),
    random.between(40, 90).toFixed(1),
    random.pick(['Farm', 'Mill']),
    i % 2,
  ]);
  const test = fileWith('a.csv', ['age,weight_kg,place,label', ...rows].join('\n'));
  const fit = await fitted({ domain: 'table', models: [{ path: linear(3) }], data: { test, ...data }, ...settings });
  const inputs = fit.inputs.map((input, i) => ({ ...input, donor: () => fit.samples[(i + 1) % rows.length] }));
  const change = (operator, parameters = {}) =>
    fit.operators.change(inputs, [{ operator, parameters: { share: 1, ...parameters } }]);
  return { ...fit, inputs, change };
}

test('each incident does what it says, and passes no gate', async () => {
  const { change, samples } = await table();
  const [[age, weight, place], next] = samples;
  const cases = [
    ['blank:age', {}, [null, weight, place]],
    ['zero:age', {}, [0, weight, place]],
    ['scale-up:age', { digits: 3 }, [1000 * age, weight, place]],
    ['unit:weight_kg', {}, [age, Number((2.20462 * weight).toFixed(1)), place]],
    ['recase:place', {}, [age, weight, place.toUpperCase()]],
    ['new-category:place', {}, [age, weight, 'new value']],
    ['stale:weight_kg', {}, [age, next[1], place]],
    ['exchange:age', {}, [Math.round(weight), age, place]],
  ];
  for (const [operator, parameters, sample] of cases)
    expect((await change(operator, parameters))[0], operator).toEqual({ sample, fidelity: 1 });
});

test('every incident changes some row, and a larger share hits the rows of a smaller one', async () => {
  const { operators, change, samples } = await table();
  for (const { operator, parameters } of operators.specs
    .filter(({ incident }) => incident)
    .flatMap((spec) => stepGrid(spec))) {
    const hit = async (share) =>
      (await change(operator, { ...parameters, share })).flatMap(({ sample }, i) => (sample === samples[i] ? [] : i));
    const [none, some, all] = [await hit(0), await hit(0.3), await hit(1)];
    expect([none.length, all.length > 50], operator).toEqual([0, true]);
    expect(all).toEqual(expect.arrayContaining(some));
    expect(Math.abs(some.length / all.length - 0.3), operator).toBeLessThan(0.12);
  }
});

test('incidents are conditions of their own: one at a time as a preset, and at a stated share under one key', async () => {
  const resolved = async (conditions) => {
    const { config, operators } = await table({ conditions });
    return { config, specs: resolveConditions(config, operators) };
  };
  const [usual, preset, stated] = await Promise.all(
    [undefined, 'incidents', { incidents: { share: [0, 0.05] } }].map(resolved),
  );
  expect(usual.specs.filter(({ incident, family }) => incident || family === 'units')).toEqual([]);
  expect([preset.specs.every(({ incident }) => incident), preset.config.search.maxLength]).toEqual([true, 1]);
  expect(isGated([{ operator: 'blank:age' }], gateOf(preset.config))).toBe(false);
  expect(stated.specs.map(({ parameters }) => parameters[0].max)).toEqual(preset.specs.map(() => 0.05));
});

test('a unit is named only where the user or the name gives it', async () => {
  const names = ['age', 'weight_kg', 'hoursPerWeek', 'price per kg', 'min_temp', 'logged_in'];
  expect(names.map((name) => unitOf(name, undefined))).toEqual([
    undefined,
    'kilograms',
    'hours',
    undefined,
    undefined,
    undefined,
  ]);
  const slip = [{ operator: 'unit-slip:age', parameters: { units: 1, divide: 1 } }];
  expect((await table()).operators.describe(slip)).toBe('Divide age by 1.201');
  const { operators } = await table({}, { units: { age: 'Years' } });
  expect(operators.describe([{ operator: 'unit:age', parameters: { share: 0.1 } }])).toBe(
    'Send age in months in place of years in 10% of the rows',
  );
  await expect(table({}, { units: { age: 'yeers' } })).rejects.toThrow(/unknown unit "yeers".*years/);
});

test('training gets no NaN from an incident, unless the model fills it', async () => {
  const steps = [{ operator: 'blank:age', parameters: { share: 1 } }];
  const firstAge = async (model) => {
    const { operators, inputs } = await table({ conditions: 'incidents', models: [{ path: linear(3), ...model }] });
    return (await operators.apply(inputs, steps))[0][0];
  };
  expect([typeof (await firstAge({})), await firstAge({ missingAs: 0 })]).toEqual(['number', null]);
});

test('a row that a model refuses is unanswered, and each odd cell is tried once; any other error stands', async () => {
  const { view, samples } = await table();
  let calls = 0;
  const strict = (fails) => async (rows) => {
    calls++;
    if (rows.some(fails)) throw new InputRefused('It refuses.');
    return rows.map(([age]) => Float32Array.of(age, 0));
  };
  const blanked = samples.map((row, i) => (i % 2 ? row.with(0, null) : i % 4 ? row.with(0, 500) : row));
  const answers = await withRefusals(
    strict(([age]) => age === null),
    view,
  )(blanked);
  expect(answers.map(([first]) => first)).toEqual(blanked.map(([age]) => age ?? Number.NaN));
  expect(calls).toBeLessThan(8);
  await expect(
    withRefusals(
      strict(([age]) => age === samples[0][0] || age === null),
      view,
    )(blanked),
  ).rejects.toThrow('It refuses.');
  await expect(withRefusals(() => Promise.reject(new UserError('No key.')), view)(blanked)).rejects.toThrow('No key.');
});
