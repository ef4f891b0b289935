import { describe, expect, test } from 'vitest';
import { resolveConditions } from '../../../../../core/recipes/conditions.js';
import { limitsOf, type OperatorSpec } from '../../../../../core/recipes/operator.js';
import { sha256 } from '../../../../../core/util/hash.js';
import { pixelOperators } from '../../../../../domains/image/change/index.js';
import { BUILT_IN } from '../../../../../domains/image/change/operators/index.js';
import { imagePresets } from '../../../../../domains/image/change/operators/presets.js';
import type { ImageView } from '../../../../../domains/image/image.js';
import { imageOf, RGB_32, stepAt } from './support.js';

const VIEW: ImageView = { ...RGB_32, resize: 32, interpolation: 'bilinear' };
const offered = await pixelOperators(VIEW);
const resolved = (conditions: string, from = offered): OperatorSpec[] =>
  resolveConditions({ conditions, search: { exclude: [] } }, from);
const presets = imagePresets([]);

test('all is the space that stored runs were made with', () => {
  const space = resolved('all').map(({ name, family, parameters }) => [
    name,
    family,
    parameters.map(({ name, min, max, log, integer, weakest }) => [name, min, max, log, integer, weakest]),
  ]);
  expect(space).toHaveLength(49);
  expect(sha256(JSON.stringify(space)).slice(0, 16)).toBe('9299ed2b5326b104');
});

describe.each(Object.keys(presets).filter((name) => name !== 'all'))('%s', (name) => {
  const { operators } = presets[name];

  test('has nothing synthetic, and draws no flat shapes', () => {
    expect(resolved(name).map((spec) => spec.name)).toEqual(Object.keys(operators));
    for (const spec of BUILT_IN.filter((each) => each.name in operators)) {
      expect(spec.synthetic, spec.name).toBeUndefined();
      for (const parameter of spec.parameters.filter(({ absent }) => absent !== undefined)) {
        expect(operators[spec.name][parameter.name]).toEqual([parameter.min, parameter.max]);
      }
    }
  });

  test('has ranges inside the limits, and each strength can be at its weakest', () => {
    for (const { name: operator, parameters } of BUILT_IN.filter((each) => each.name in operators)) {
      const ranges = operators[operator];
      expect(parameters.map((spec) => spec.name)).toEqual(expect.arrayContaining(Object.keys(ranges)));
      for (const spec of parameters.filter((each) => each.name in ranges)) {
        const [low, high] = [ranges[spec.name]].flat();
        const ordered = [limitsOf(spec)[0], low, spec.weakest ?? low, high, limitsOf(spec)[1]];
        expect(ordered, `${operator} ${spec.name}`).toEqual(ordered.toSorted((a, b) => a - b));
      }
    }
  });
});

test("the user's own operators join each preset", async () => {
  const withOwn = await pixelOperators(VIEW, 'examples/custom-operator.mjs');
  const own = withOwn.specs.slice(BUILT_IN.length);
  expect(own).not.toEqual([]);
  for (const name of Object.keys(presets)) expect(resolved(name, withOwn)).toEqual([...resolved(name), ...own]);
});

test("the view's border fills what comes into view", async () => {
  const { apply, change } = await pixelOperators({ ...VIEW, border: 'white' });
  const sample = imageOf(RGB_32, () => 0);
  const inputs = [{ sample, seed: 0, donor: () => sample }];
  const steps = [{ operator: 'shift', parameters: { right: 25, down: 0 } }];
  const expected = imageOf(RGB_32, (x) => (x < 8 ? 255 : 0));
  expect(await apply(inputs, steps)).toEqual([expected]);
  expect(await change(inputs, steps)).toMatchObject([{ sample: expected, fidelity: 1 }]);
});

test('no description for a grey view speaks of colour', async () => {
  const grey = await pixelOperators({ ...VIEW, channels: 1 });
  const colour = /red|green|blue|cyan|magenta|yellow|colour|hue|saturation|warmer|channel/;
  const steps = BUILT_IN.map((operator) => stepAt(operator, 0.5));
  expect(offered.describe(steps)).toMatch(/green-magenta stripes/);
  expect(grey.describe(steps).replace('unmirrored', '')).not.toMatch(colour);
});
