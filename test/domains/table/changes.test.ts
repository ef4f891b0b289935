import { expect, test } from 'vitest';
import { argmax } from '../../../core/samples/scores.js';
import { randomRecipe, randomStep } from '../../../core/search/variation/genome.js';
import { range } from '../../../core/util/arrays.js';
import { Random } from '../../../core/util/random.js';
import { IMPLAUSIBLE, loadGate, rowGate } from '../../../domains/table/change/gate.js';
import { fitted } from '../../support/fitted-domain.js';
import { fileWith } from '../../support/scratch-files.js';
import { fittedTable, fixture, linear } from './support.js';

const HEADER = 'red,green,blue,flag,weight,age,worked,member,label';

const errorsOf = ({ specs }) => specs.filter(({ incident }) => !incident);

function mixedTable(settings = {}) {
  const random = new Random('mixed');
  const rows = range(300).map((i) => {
    const [colour, age] = [random.int(3), 20 + random.int(40)];
    const weight = i % 25 === 0 ? '' : random.between(1, 90).toFixed(2);
    const hot = range(3).map((place) => Number(place === colour));
    return [...hot, random.int(2), weight, age, age - 1 - random.int(18), random.int(2), i % 2].join();
  });
  const data = { immutable: ['member'], rules: ['worked < age'] };
  return fittedTable(linear(8), fileWith('a.csv', [HEADER, ...rows].join('\n')), { data, ...settings });
}

test('whatever the recipe, a valid row keeps every rule, and any above 0 the hard ones', async () => {
  const { operators, inputs, samples } = await mixedTable();
  const spread = (column) => {
    const values = samples.map((row) => row[column]).filter((value) => value !== null);
    const mean = values.reduce((a, b) => a + b) / values.length;
    const sd = Math.sqrt(values.reduce((total, value) => total + (value - mean) ** 2, 0) / values.length);
    return { sd, min: Math.min(...values), max: Math.max(...values) };
  };
  const spreads = [4, 5, 6].map(spread);
  const random = new Random('recipes');
  const counts = { valid: 0, invalid: 0, broken: 0 };
  for (const _ of range(150)) {
    const changed = await operators.change(inputs.slice(0, 40), randomRecipe(errorsOf(operators), 5, random).steps);
    for (const [i, { sample: row, fidelity }] of changed.entries()) {
      counts[fidelity >= 0.8 ? 'valid' : 'invalid']++;
      const clean = samples[i];
      const keeps = [
        row.slice(0, 3).toSorted().join() === '0,0,1',
        [0, 1].includes(row[3]) && row[7] === clean[7],
        Number.isInteger(row[5]) && Number.isInteger(row[6]) && row[6] < row[5],
        [[0, 1, 2], [3], [4], [5], [6]].filter((group) => group.some((c) => row[c] !== clean[c])).length <= 3,
        ...spreads.map(({ sd, min, max }, k) => {
          const [now, before] = [row[4 + k], clean[4 + k]];
          return now === null || (Math.abs(now - before) <= sd / 2 + 1e-9 && now >= min && now <= max);
        }),
      ];
      if (keeps.slice(0, fidelity > IMPLAUSIBLE ? undefined : fidelity > 0 ? 3 : 0).includes(false)) counts.broken++;
    }
  }
  expect(counts.broken).toBe(0);
  expect(Math.min(counts.valid, counts.invalid)).toBeGreaterThan(1000);
});

test('every operator makes some valid change, and a row changes alike in any company', async () => {
  const { operators, inputs } = await mixedTable();
  const random = new Random('each');
  for (const spec of errorsOf(operators)) {
    let moved = 0;
    for (const _ of range(20)) {
      const steps = [randomStep(spec, random)];
      const changed = await operators.change(inputs.slice(0, 30), steps);
      moved += changed.filter(({ fidelity }) => fidelity >= 0.8 && fidelity < 1).length;
      expect(await operators.change([inputs[7]], steps)).toEqual([changed[7]]);
    }
    expect(moved, spec.name).toBeGreaterThan(0);
  }
  const names = errorsOf(operators).map(({ name }) => name);
  expect(names.filter((name) => /^(drop|swap)/.test(name))).toEqual([
    'swap:red/green/blue',
    'swap:flag',
    'drop:weight',
  ]);
});

test('with a deviation of 10, 40 may become 45 and not 46', async () => {
  const { view } = await fittedTable(
    linear(2),
    fileWith('a.csv', 'size,constant,label\n30,1,a\n50,1,b\n30,1,b\n50,1,a\n'),
  );
  const gate = rowGate(view, null);
  expect(gate([40, 1], [45, 1])).toBeGreaterThanOrEqual(0.8);
  expect(
    [
      [46, 1],
      [41.5, 1],
      [40, 0],
      [null, 1],
    ].map((row) => gate([40, 1], row)),
  ).toEqual([IMPLAUSIBLE, 0, 0, 0]);
});

test('a row unlike any real one is invalid, though each of its values is usual', async () => {
  const random = new Random('real');
  const rows = range(3000).map((i) => {
    const [length, isMarried] = [random.between(0, 100), random.chance(0.5)];
    const status = isMarried ? 'married,spouse' : `single,${random.pick(['child', 'lodger'])}`;
    return `${length.toFixed(2)},${(length + random.normal()).toFixed(2)},${status},${i % 2}`;
  });
  const { view, resources } = await fittedTable(
    linear(4),
    fileWith('a.csv', `left,right,status,role,label\n${rows.join('\n')}`),
  );
  const gate = await loadGate(view, resources);
  const clean = [50, 50, 'single', 'child'];
  const changes = [
    [60, 60, 'single', 'child'],
    [50, 50, 'single', 'lodger'],
    [60, 40, 'single', 'child'],
    [50, 50, 'single', 'spouse'],
  ];
  expect(changes.map((row) => gate(clean, row) >= 0.8 || gate(clean, row))).toEqual([
    true,
    true,
    IMPLAUSIBLE,
    IMPLAUSIBLE,
  ]);
  expect(changes.map((row) => rowGate(view, null)(clean, row) >= 0.8)).toEqual([true, true, true, true]);
});

test('a rare value may only join values that real rows have with it', async () => {
  const rows = range(4000).map((i) => {
    const status = i < 16 ? 'army-spouse,spouse' : ['married,spouse', 'single,child', 'single,lodger'][i % 3];
    return `${i < 16 ? 2 + i / 1000 : i % 50},${status},${i % 2}`;
  });
  const { view, resources } = await fittedTable(
    linear(3),
    fileWith('a.csv', `x,status,role,label\n${rows.join('\n')}`),
  );
  const gate = await loadGate(view, resources);
  expect(gate([2, 'married', 'spouse'], [2, 'army-spouse', 'spouse'])).toBeGreaterThanOrEqual(0.8);
  const { rareCompany, ...exported } = JSON.parse(Buffer.from(await resources.bytes(view.realRows)).toString());
  const lenient = (real) => rowGate(view, { ...real, reach: 100 })([2, 'single', 'child'], [2, 'army-spouse', 'child']);
  expect([lenient({ ...exported, rareCompany }) >= 0.8, lenient(exported) >= 0.8]).toEqual([false, true]);
});

test('a counterfactual flip is a prediction that changes with the group column alone', async () => {
  const { connect, samples, operators } = await fittedTable(fixture('mlp.onnx'), fixture('people.csv'), {
    data: { groups: ['sex'] },
  });
  const { rows, measure } = await connect();
  const [{ name, values }] = await measure(
    samples.map((clean) => ({ clean, label: 0 })),
    rows,
    async (clean, twins) => {
      const [before, after] = await Promise.all([clean, twins.map(({ twin }) => twin)].map(rows));
      return twins.map(({ sample }, i) => argmax(before[sample]) !== argmax(after[i]));
    },
  );
  const [own, swapped] = await Promise.all(
    [samples, samples.map((row) => row.with(4, row[4] === 'f' ? 'm' : 'f'))].map(rows),
  );
  expect(name).toBe('Counterfactual flips: sex');
  expect(values).toEqual(own.map((row, i) => Number(argmax(row) !== argmax(swapped[i]))));
  expect(values).toContain(1);
  expect(operators.specs.map((spec) => spec.name)).not.toContain('swap:sex');
});

test('a change that the user declares is valid and trained on, however far it goes', async () => {
  const data = fileWith(
    'a.csv',
    `size,other,label\n${range(100)
      .map((i) => `${i + 1},${i % 7},${i % 2}`)
      .join('\n')}`,
  );
  const steps = [{ operator: 'unit-slip:size', parameters: { units: 8, divide: 0 } }];
  const outcomes = [undefined, { 'unit-slip:size': {} }].map(async (conditions) => {
    const { operators, inputs } = await fitted({ domain: 'table', models: linear(2), data, conditions });
    const [[{ fidelity }], [[size]]] = [
      await operators.change([inputs[9]], steps),
      await operators.apply([inputs[9]], steps),
    ];
    return [fidelity, size];
  });
  expect(await Promise.all(outcomes)).toEqual([
    [IMPLAUSIBLE, 10],
    [IMPLAUSIBLE, 10_000],
  ]);
});
