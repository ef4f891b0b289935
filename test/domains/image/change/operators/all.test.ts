import { describe, expect, test } from 'vitest';
import { limitsOf, type Step } from '../../../../../core/recipes/operator.js';
import { sha256 } from '../../../../../core/util/hash.js';
import { changeImages, changePixels, describeSteps } from '../../../../../domains/image/change/apply.js';
import { loadImageOperators } from '../../../../../domains/image/change/operators/index.js';
import type { ImageShape } from '../../../../../domains/image/image.js';
import { levelsAt, reserve, withWorkspace } from '../../../../../domains/image/wasm/workspace.js';
import { distance, inputsOf, largestDifference, mean, scenes, speckled, stepAt, withValue } from './support.js';

const builtIn = await loadImageOperators();
const operators = await loadImageOperators('examples/custom-operator.mjs');
const inputs = scenes(4);
const originals = inputs.map(({ sample }) => sample);
const SHAPES: ImageShape[] = [
  { width: 7, height: 7, channels: 3 },
  { width: 7, height: 9, channels: 1 },
  { width: 45, height: 18, channels: 3 },
  { width: 19, height: 70, channels: 1 },
  { width: 96, height: 83, channels: 3 },
];
const oddInputs = SHAPES.flatMap((shape) => scenes(2, shape));
const extremeInputs = inputsOf(
  [
    { width: 341, height: 256, channels: 3 } as const,
    { width: 400, height: 7, channels: 1 } as const,
    ...SHAPES.slice(0, 4),
  ].map(speckled),
).map((input) => ({ ...input, donor: () => input.sample }));
const WELL_FORMED = /^(?!.*(NaN|undefined|\d{5}))[A-Z].*[^.]$/;

test('the built-in operators cover the nine families, under names of their own', () => {
  expect([...new Set(builtIn.map(({ family }) => family))].join(' ')).toBe(
    'geometry photometric colour blur noise weather occlusion digital pattern',
  );
  const names = builtIn.map(({ name }) => name);
  expect(new Set(names).size).toBe(names.length);
  expect(names.length).toBeGreaterThanOrEqual(30);
});

test('only geometry is outside the gate', () => {
  expect(operators.filter(({ ungated }) => ungated)).toEqual(operators.filter(({ family }) => family === 'geometry'));
});

describe.each(operators.map((operator) => [operator.name, operator] as const))('%s', (_, operator) => {
  const apply = (step: Step, batch = inputs) => changePixels(batch, [step], operators);
  const middle = stepAt(operator, 0.5);
  const strengths = operator.parameters.filter(({ weakest }) => weakest !== undefined);

  test('is nearly the identity at its weakest', async () => {
    expect(strengths).not.toEqual([]);
    const weakest = stepAt(operator, 0);
    if (operator.name !== 'jpeg') expect(largestDifference(originals, await apply(weakest))).toBe(0);
    for (const { fidelity } of await changeImages(inputs, [weakest], operators)) expect(fidelity).toBeGreaterThan(0.97);
  });

  test('changes more as each strength moves away from its weakest value', async () => {
    for (const { name, min, max, integer, weakest = 0 } of strengths) {
      for (const end of [min, max].filter((value) => value !== weakest)) {
        let previous = 0;
        for (const share of max - min === 1 && integer ? [1] : [0.25, 0.5, 0.75, 1]) {
          const step = withValue(stepAt(operator, 0), name, weakest + share * (end - weakest));
          const change = distance(originals, await apply(step));
          expect(change, `${name} at ${share} of the way to ${end}`).toBeGreaterThan(previous);
          previous = change;
        }
      }
    }
  });

  test('responds to each parameter', async () => {
    const before = await apply(middle);
    for (const { name, min } of operator.parameters) {
      expect(distance(before, await apply(withValue(middle, name, min))), name).toBeGreaterThan(0);
    }
  });

  // Grids and level boundaries move with the strength of these, so close strengths differ on many pixels.
  if (!['pixelate', 'resample', 'quantise', 'dither', 'jpeg'].includes(operator.name)) {
    test('keeps its random draw when its strength is nudged', async () => {
      const before = await apply(middle);
      expect(distance(before, await apply(stepAt(operator, 0.51)))).toBeLessThan(0.3 * distance(originals, before));
    });
  }

  test('gives an image the same pixels alone, again and in any batch', async () => {
    const batch = [...inputs, ...oddInputs.slice(0, 8)];
    const together = await apply(middle, batch);
    const reversed = (await apply(middle, batch.toReversed())).toReversed();
    const alone = (await Promise.all(batch.map((input) => apply(middle, [input])))).flat();
    expect(largestDifference(together, reversed)).toBe(0);
    expect(largestDifference(together, alone)).toBe(0);
  });

  test('keeps the picture at both ends of its ranges, on tiny, grey and oblong images', async () => {
    for (const end of ['min', 'max'] as const) {
      const parameters = Object.fromEntries(operator.parameters.map((spec) => [spec.name, spec[end]]));
      const step = { operator: operator.name, parameters };
      expect(describeSteps([step], operators)).toMatch(WELL_FORMED);
      for (const [i, image] of (await apply(step, oddInputs)).entries()) {
        const original = oddInputs[i].sample;
        expect({ ...image, data: image.data.length }).toEqual({ ...original, data: original.data.length });
        // A read outside a buffer, or a division by zero, shows as black.
        expect(mean(Array.from(image.data))).toBeGreaterThan(0.4 * mean(Array.from(original.data)));
      }
    }
  });

  test('stays inside its memory at each corner of its limits', async () => {
    const corners = [0, 1].flatMap((strengthEnd) =>
      [0, 1].map((otherEnd) =>
        operator.parameters.map((spec) => [
          spec.name,
          limitsOf(spec)[spec.weakest === undefined ? otherEnd : strengthEnd],
        ]),
      ),
    );
    for (const corner of new Map(corners.map((each) => [each.join(), each])).values()) {
      const step = { operator: operator.name, parameters: Object.fromEntries(corner) };
      expect(describeSteps([step], operators)).toMatch(WELL_FORMED);
      const hashes: string[] = [];
      // A read outside a block shows as a result that depends on what was there. As floats, 255 is NaN.
      for (const byte of [0, 255]) {
        withWorkspace(() => levelsAt(reserve(1 << 23), 1 << 23).fill(byte));
        hashes.push((await apply(step, extremeInputs)).map(({ data }) => sha256(data)).join());
      }
      expect(hashes[0], corner.join(' ')).toBe(hashes[1]);
    }
  });

  test(operator.needsColour ? 'leaves a grey image alone' : 'changes a grey image', async () => {
    const grey = scenes(2, { width: 28, height: 28, channels: 1 });
    const change = distance(
      grey.map(({ sample }) => sample),
      await apply(middle, grey),
    );
    expect(change === 0).toBe(operator.needsColour === true);
  });
});
