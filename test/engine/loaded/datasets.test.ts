import { rmSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import { stepGrid } from '../../../core/recipes/grid.js';
import { range } from '../../../core/util/arrays.js';
import { LoadedDatasets } from '../../../engine/loaded/datasets.js';
import { linear } from '../../domains/table/support.js';
import { fileWith } from '../../support/scratch-files.js';
import { DEMO } from '../../support/stack.js';
import { prepareWith } from '../support.js';

const ROWS = ['a,b,c,label', ...range(200).map((i) => `${i},${(i * 7) % 31},${(i * 3) % 17},${i % 2}`)].join('\n');
const pictures = () => prepareWith({}, { models: DEMO.model, data: { test: DEMO.test, maxSamples: 200 } });
const rows = () =>
  prepareWith({ 'a.csv': ROWS }, { domain: 'table', models: linear(3), data: { test: 'a.csv', minAccuracy: 0 } });
const others = () => range(4, 4);

test.each([
  ['pictures', pictures, ['sample_patch']],
  ['rows', rows, ['stale:a', 'stale:b', 'stale:c']],
])('donors of %s are read for the operators that borrow, and for no other', async (_, prepare, expected) => {
  const { engine, target } = await prepare();
  const source = await engine.datasets.open(target);
  const withDonors = await source.inputs(range(4), 0, others);
  const read = vi.spyOn(source.dataset, 'read');
  const borrowing = new Set();
  for (const step of source.operators.specs.map((spec) => stepGrid(spec).at(-1))) {
    const inputs = await source.inputs(range(4), 0, others, [step]);
    if (read.mock.lastCall[0].length > 4) borrowing.add(step.operator);
    expect(await source.operators.apply(inputs, [step])).toEqual(await source.operators.apply(withDonors, [step]));
  }
  expect([...borrowing]).toEqual(expected);
});

test("a user's operator always has its donor", async () => {
  const { engine, target } = await pictures();
  const module = fileWith(
    'mine.mjs',
    `export default [{
      name: 'replace', family: 'mine', parameters: [{ name: 'x', unit: '', min: 0, max: 1, weakest: 0 }],
      describe: () => 'replace', prepare: () => (pixels, { donor }) => pixels.set(donor().data),
    }];`,
  );
  const source = await new LoadedDatasets(engine.store, engine.resources, module).open(target);
  const steps = [{ operator: 'replace', parameters: { x: 1 } }];
  const [changed] = await source.operators.apply(await source.inputs([0], 0, () => [5], steps), steps);
  expect(changed.data).toEqual((await source.read([5]))[0].data);
});

test('a chunk that goes just after its check is called missing, so that a run can mend it', async () => {
  const { engine, target } = await pictures();
  const { dataset } = await engine.datasets.open(target);
  const path = await engine.store.path(dataset.index.chunks[0].hash);
  vi.spyOn(engine.store, 'path').mockResolvedValue(path);
  rmSync(path);
  await expect(dataset.read([0])).rejects.toThrow(/is missing or damaged/);
});
