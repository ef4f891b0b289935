import { expect, test } from 'vitest';
import { randomRecipe } from '../../../../../core/search/variation/genome.js';
import { range, sum } from '../../../../../core/util/arrays.js';
import { Random } from '../../../../../core/util/random.js';
import { lengthOf, principalSpace } from '../../../../../domains/image/change/generative/latent-space.js';
import { LatentMoves } from '../../../../../domains/image/change/generative/moves.js';
import { prepareWith } from '../../../../engine/support.js';
import { expectRefusal } from '../../../../support/scratch-files.js';
import { encoder, FILES, GENERATIVE, generator, referee } from './support.js';

const shift = (axis: number, by: number) => [{ operator: `latent-axis-${axis}`, parameters: { shift: by } }];
const colourIn = ({ sample }) => [...sample.data.subarray(3, 6)];

async function setUp(files = {}, settings = {}) {
  const { engine, target } = await prepareWith(
    { ...FILES, ...files },
    { search: { generative: { ...GENERATIVE, ...settings } } },
  );
  const source = await engine.datasets.open(target);
  return {
    operators: source.operators,
    inputs: await source.inputs(range(40), 0, () => [0, 1]),
    setup: target.view.generative,
  };
}

test('the principal axes are those along which codes vary, and unused ones are left out', () => {
  const random = new Random('codes');
  const codes = range(2000).map(() => {
    const [a, b] = [3 * random.normal(), random.normal()];
    return Float32Array.of(5 + 0.6 * a, 0.8 * a, b, 0.01 * random.normal());
  });
  const { mean, axes } = principalSpace(codes, 4);
  expect(mean[0]).toBeCloseTo(5, 0);
  expect(axes.map(({ deviation }) => Math.round(deviation))).toEqual([3, 1]);
  expect(axes.map(({ direction }) => direction.map((value) => Math.round(10 * Math.abs(value))))).toEqual([
    [6, 8, 0, 0],
    [0, 0, 10, 0],
  ]);
});

test('no recipe moves a code further than the radius', () => {
  const moves = new LatentMoves({ axes: 6, radius: 2, isConditional: true, minFidelity: 0.8 });
  const random = new Random('moves');
  const lengths = range(300).map(() =>
    lengthOf(
      moves.total(
        randomRecipe(moves.specs, 4, random).steps,
        range(6).map(() => random.normal()),
      ),
    ),
  );
  expect(Math.max(...lengths)).toBeCloseTo(2, 9);
});

test('every way of exporting a generator draws the same pictures', async () => {
  const drawn = [];
  for (const networks of [{}, { signed: true, batch: 4 }, { layout: 'nhwc', classInput: 'index' }]) {
    const { operators, inputs } = await setUp({ 'generator.onnx': generator(networks) });
    drawn.push((await operators.change(inputs, shift(1, 1))).map(colourIn));
  }
  expect(new Set(drawn[0].map(String)).size).toBeGreaterThan(20);
  expect(drawn.slice(1)).toEqual([drawn[0], drawn[0]]);
});

test("with an encoder, a sample's own code moves along the axes of the data", async () => {
  const { operators, inputs, setup } = await setUp({}, { encoder: 'encoder.onnx', radius: 3, bound: 10 });
  expect(setup.axes).toBe(2);
  const unmoved = await operators.change(inputs, shift(1, 0));
  expect(unmoved.map(({ sample }) => sample)).toEqual(inputs.map(({ sample }) => sample));
  const moved = await operators.change(inputs, shift(1, 3));
  const distances = moved.map((each, i) =>
    lengthOf(colourIn(each).map((level, c) => (level - colourIn(inputs[i])[c]) / [2.5, 1, 1][c])),
  );
  expect(Math.abs(sum(distances) / distances.length - 3)).toBeLessThan(0.7);
  expect(await operators.change(inputs.slice(7, 8), shift(1, 3))).toEqual([moved[7]]);
});

test("without keepDetail, the generator's picture replaces the sample", async () => {
  const { operators, inputs } = await setUp({}, { encoder: 'encoder.onnx', keepDetail: false, bound: 10 });
  const redrawn = await operators.change(inputs, shift(1, 0));
  expect(redrawn.map(colourIn)).toEqual(inputs.map(colourIn));
  // The one pixel that told the samples apart is gone.
  expect(redrawn.map(({ sample }) => sample.data[1])).toEqual(inputs.map((input) => colourIn(input)[1]));
});

test('a picture is invalid where the referee sees another class, and training keeps the clean one', async () => {
  const { operators, inputs } = await setUp({}, { radius: 12, bound: 20 });
  // More blue is of the first class.
  const changed = await operators.change(inputs, shift(3, 10));
  expect(changed.map(({ fidelity }) => fidelity > 0)).toEqual(inputs.map(({ label }) => label === '0'));
  expect(await operators.apply(inputs, shift(3, 10))).toEqual(
    inputs.map(({ label, sample }, i) => (label === '0' ? changed[i].sample : sample)),
  );
});

test('a move towards another class ends at the edge of the gate, from either side of it', async () => {
  const { operators, inputs } = await setUp({}, { radius: 12, bound: 20 });
  const toBoundary = { operator: 'latent-rival', parameters: { rival: 1, reserve: 0 } };
  const fidelities = async (steps) => (await operators.change(inputs, steps)).map(({ fidelity }) => fidelity);
  const [unmoved, moved] = [await fidelities(shift(1, 0)), await fidelities([toBoundary])];
  expect(Math.min(...moved)).toBeGreaterThanOrEqual(0.8);
  expect(Math.min(...unmoved)).toBeLessThan(0.8);
  expect(Math.max(...moved)).toBeLessThan(Math.max(...unmoved));
  expect(await fidelities(shift(3, 10))).toContain(0);
  expect(Math.min(...(await fidelities([...shift(3, 10), toBoundary])))).toBeGreaterThanOrEqual(0.8);
  expect(operators.describe([toBoundary])).toMatch(/towards the nearest other class, while the referee stays 80% sure/);
});

test('a code beyond the bound is invalid, whatever the referee would say', async () => {
  const { operators, inputs } = await setUp({}, { radius: 12 });
  const valid = async (by) =>
    (await operators.change(inputs, shift(2, by))).filter(({ fidelity }) => fidelity > 0).length;
  expect(await valid(0)).toBeGreaterThan(35);
  expect(await valid(10)).toBe(0);
});

test.each<[string, object, object, RegExp]>([
  ['the model as its own referee', {}, { referee: 'model.onnx' }, /referee is also a model under test/],
  [
    'a referee with other class numbers',
    { 'referee.onnx': referee(1) },
    { refereeInput: { mean: 0 } },
    /referee gets 0\.0%/,
  ],
  ['a generator that takes no class', { 'generator.onnx': generator({ classInput: 'none' }) }, {}, /takes no class/],
  ['the encoder as the generator', { 'generator.onnx': encoder() }, {}, /Name the decoder as "generator"/],
  ['a classifier as the encoder', {}, { encoder: 'referee.onnx' }, /codes of 2 numbers, and the generator takes 3/],
  ['the wrong pixel range', {}, { pixels: 'bytes' }, /sees the intended class in .* before any move/],
  ['a missing file', {}, { generator: 'gone.onnx' }, /gone\.onnx does not exist/],
])('%s is refused', (_, files, settings, message) => expectRefusal(setUp(files, settings), message));

test('data without labels is refused', () => {
  const settings = { data: { test: 'x_test.npy', labelled: false }, search: { generative: GENERATIVE } };
  return expectRefusal(prepareWith(FILES, settings), /search\.generative needs labels/);
});
