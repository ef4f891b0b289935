import { expect, test } from 'vitest';
import { levelsOf } from '../../core/slices/rules.js';
import { exposedSlices, hardestSlice, weakSlices } from '../../core/slices/weak-slices.js';
import { range } from '../../core/util/arrays.js';
import { Random } from '../../core/util/random.js';

const ROWS = 6000;

/** A calibrated model, which is unsure where `x` is near a half. `errorIn` gives some rows another chance of an error. */
function rowsOf(seed, errorIn = (_row, _place) => undefined) {
  const random = new Random('rows', seed);
  const rows = range(ROWS).map(() => ({
    x: random.next(),
    age: 18 + random.int(60),
    site: random.pick(['a', 'b', 'c', 'd']),
    noise: random.normal(),
  }));
  const predicted = rows.map(({ x }) => Number(x > 0.5));
  const errors = rows.map((row, i) => random.chance(errorIn(row, i) ?? Math.min(row.x, 1 - row.x)));
  const columns = Object.keys(rows[0]).map((name) =>
    levelsOf({ name, values: rows.map((row) => row[name]) }, ROWS / 2),
  );
  const data = {
    columns,
    searchRows: ROWS / 2,
    confidences: rows.map(({ x }) => Math.abs(2 * x - 1)),
    predicted,
    seed,
  };
  return { data, errors, labels: predicted.map((answer, i) => (errors[i] ? 1 - answer : answer)) };
}

const isPlanted = ({ site, age }) => site === 'c' && age >= 66;

test('a planted slice of a twentieth is found and measured, and a model that is merely unsure has none', () => {
  for (const seed of range(5)) {
    const planted = rowsOf(seed, (row) => (isPlanted(row) ? 0.7 : undefined));
    const [found, ...others] = weakSlices(planted.data, planted.errors, planted.labels);
    expect([found.description, others]).toEqual([expect.stringMatching(/^age ≥ 6[4-8] and site = c$/), []]);
    expect(found.inside.value).toBeGreaterThan(0.55);
    const plain = rowsOf(seed);
    expect(weakSlices(plain.data, plain.errors, plain.labels)).toEqual([]);
    expect(hardestSlice(plain.data, plain.errors).columns).toContain('x');
  }
});

test('what only the search split shows, or only one cluster, is not confirmed', () => {
  const lucky = rowsOf(0, (row, place) => (isPlanted(row) && place < ROWS / 2 ? 0.9 : undefined));
  expect(weakSlices(lucky.data, lucky.errors, lucky.labels)).toEqual([]);
  const { data, errors } = rowsOf(0, (row) => (isPlanted(row) ? 0.7 : undefined));
  expect(exposedSlices(data, [errors])).toHaveLength(1);
  expect(exposedSlices({ ...data, clusters: Array.from(data.columns[2].ofRow) }, [errors])).toEqual([]);
});

test('a slice is given whole where the model is unsure in most of it and confidently wrong in the rest', () => {
  const { data, errors, labels } = rowsOf(1, (row) => (isPlanted(row) ? (row.noise > 0.5 ? 0.95 : 0.6) : undefined));
  const [site, age, noise] = [2, 1, 3].map(
    (column) => (row) => data.columns[column].starts[data.columns[column].ofRow[row]],
  );
  const confidences = data.confidences.map((confidence, row) => {
    if (!isPlanted({ site: site(row), age: age(row) })) return confidence;
    return noise(row) <= 0.5 ? confidence / 4 : 0.9;
  });
  expect(weakSlices({ ...data, confidences }, errors, labels)[0].columns).toEqual(['age', 'site']);
});
