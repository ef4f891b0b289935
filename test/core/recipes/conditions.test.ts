import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parseConfig, reviseConfig } from '../../../core/config/check.js';
import { breed, seedPopulation } from '../../../core/hardening/population.js';
import { resolveConditions, withLimits } from '../../../core/recipes/conditions.js';
import { cornersOf } from '../../../core/recipes/corners.js';
import { gateOf, isGated } from '../../../core/recipes/gate.js';
import { fitsOperators } from '../../../core/recipes/recipe.js';
import { UserError } from '../../../core/util/errors.js';
import { Random } from '../../../core/util/random.js';
import { pixelOperators } from '../../../domains/image/change/index.js';
import { optionsOf } from '../../../domains/index.js';
import { viewOf } from '../../support/image-data.js';

const offered = await pixelOperators(viewOf(32, 32));
const CAMERA = {
  rotate: { angle: [-5, 5] },
  exposure: { change: [-1.5, 0] },
  gaussian_blur: { sigma: [0, 0.45] },
  jpeg: { quality: [40, 100] },
};

const configWith = (more, domain = 'image') =>
  parseConfig({ domain, models: [{ path: 'm.onnx' }], data: { test: 'data' }, ...more }, optionsOf(domain));
const resolved = (conditions, search = {}) => resolveConditions(configWith({ conditions, search }), offered);
const rangesOf = (specs) =>
  Object.fromEntries(
    specs.map(({ name, parameters }) => [name, Object.fromEntries(parameters.map((p) => [p.name, [p.min, p.max]]))]),
  );
const steps = (...names) => names.map((operator) => ({ operator }));

test('declared conditions are exactly the operators and ranges given', () => {
  expect(rangesOf(resolved(CAMERA))).toEqual(CAMERA);
});

test('the default for images has no synthetic operator, and all has', () => {
  expect(configWith({}).conditions).toBe('everyday');
  expect(resolved(undefined).filter(({ synthetic }) => synthetic)).toEqual([]);
  expect(resolved('all').map(({ name }) => name)).toEqual(expect.arrayContaining(['checker', 'glass_blur']));
  expect(resolved('all')).toHaveLength(49);
  expect(rangesOf(resolved('all')).snow).not.toHaveProperty('depth');
});

test('a preset can be widened, cut and added to', () => {
  const { rotate, mirror, jpeg, ...rest } = rangesOf(
    resolved({ extends: 'Camera', rotate: { angle: [-180, 180] }, mirror: { horizontal: [0, 1] }, jpeg: false }),
  );
  const { rotate: _rotate, jpeg: _jpeg, ...others } = rangesOf(resolved('camera'));
  expect([rotate, mirror, jpeg]).toEqual([{ angle: [-180, 180] }, { horizontal: [0, 1], vertical: [0, 0] }, undefined]);
  expect(rest).toEqual(others);
});

test('ranges may carry their units, be fixed, or stand for the only strength', () => {
  expect(
    rangesOf(resolved({ rotate: ['-5°', '5 degrees'], jpeg: { quality: 60 }, shift: { right: [0, '4%'] } })),
  ).toEqual({
    rotate: { angle: [-5, 5] },
    shift: { right: [0, 4], down: [0, 0] },
    jpeg: { quality: [60, 60] },
  });
});

test('a family stands for its operators, and one of them can be given its own range', () => {
  const ranges = rangesOf(resolved({ gaussian_blur: { sigma: [0, 2] }, blur: true, glass_blur: false }));
  expect(Object.keys(ranges)).toEqual(['gaussian_blur', 'defocus_blur', 'motion_blur', 'zoom_blur', 'double_image']);
  expect(ranges.gaussian_blur).toEqual({ sigma: [0, 2] });
});

test.each([
  ['studio', /no conditions called "studio".*everyday, camera, outdoor, document, upload, all/],
  [{ extends: 'constructor' }, /no conditions called "constructor"/],
  [{ rotat: true }, /"rotat", which is no operator.*Did you mean "rotate".*Choose from: .*jpeg/],
  [{ rotate: { degrees: [0, 5] } }, /no parameter "degrees".*angle, -180 to 180 \(degrees clockwise\)/],
  [{ rotate: { angle: [5, -5] } }, /reversed range.*\[-5, 5\]/],
  [{ rotate: { angle: [] } }, /an empty range.*-180 to 180/],
  [{ rotate: { angle: [5, 5] } }, /an empty range.*one fixed value/],
  [{ rotate: { angle: [0, 1, 2] } }, /does not have two ends/],
  [{ rotate: { angle: ['0,5', 1] } }, /not a range of numbers/],
  [{ rotate: { angle: [null, 1] } }, /not a range of numbers/],
  [{ rotate: { angle: ['0rad', '0.1rad'] } }, /unit is not "rad".*degrees/],
  [{ gaussian_blur: { sigma: ['0px', '1px'] } }, /unit is not "px".*% of the shorter side/],
  [{ jpeg: { quality: [0.4, 1] } }, /another unit.*1 to 100/],
  [{ shift: [0, 5] }, /a range for each parameter by name.*right.*down/],
  [{ extends: 'camera', blur: true }, /name each one: gaussian_blur/],
  [{}, /leaves no operator/],
])('the conditions %j are refused with the valid choices', (conditions, message) => {
  expect(() => resolved(conditions)).toThrow(UserError);
  expect(() => resolved(conditions)).toThrow(message);
});

describe('the gate', () => {
  const gated = (more, ...names) => isGated(steps(...names), gateOf(configWith(more)));

  test('does not apply inside declared conditions, unless the user sets one', () => {
    expect(gated({ conditions: CAMERA }, 'exposure', 'jpeg')).toBe(false);
    expect(gated({ conditions: CAMERA, search: { minFidelity: 0.8 } }, 'jpeg')).toBe(true);
  });

  test("applies to a preset's combinations, and to every change of all", () => {
    expect([gated({}, 'jpeg'), gated({}, 'fog', 'jpeg'), gated({ conditions: 'all' }, 'jpeg')]).toEqual([
      false,
      true,
      true,
    ]);
  });

  test('spares a recipe that holds only what the user added to a preset', () => {
    const conditions = { extends: 'camera', rotate: [-90, 90], fog: true };
    expect([gated({ conditions }, 'rotate', 'fog'), gated({ conditions }, 'fog', 'jpeg')]).toEqual([false, true]);
  });

  test('and the conditions stay as they are when a config is read again', () => {
    for (const conditions of [undefined, CAMERA, 'all', { border: 'black' }]) {
      const config = configWith({ conditions });
      expect(reviseConfig(config, {}, optionsOf('image'))).toEqual(config);
    }
  });

  test('a config stored without conditions keeps every operator and its gate', () => {
    const {
      conditions: _conditions,
      search: { gate: _gate, ...search },
      ...rest
    } = configWith({});
    const stored = { ...rest, search };
    for (const config of [stored, reviseConfig(stored, {}, optionsOf('image'))]) {
      expect(resolveConditions(config, offered)).toEqual(resolved('all'));
      expect(isGated(steps('jpeg'), gateOf(config))).toBe(true);
    }
  });
});

test('a recipe may hold every declared operator, and the search begins at their corners', () => {
  const config = configWith({ conditions: { ...CAMERA, fog: [0, 20] } });
  const corners = cornersOf(resolveConditions(config, offered), gateOf(config), config.search.maxLength, 0);
  const joint = corners.filter((corner) => corner.steps.length === 5);
  expect(joint.map((corner) => corner.steps.map(({ parameters }) => Object.values(parameters)[0]))).toEqual([
    [-5, -1.5, 0.45, 20, 40],
    [5, -1.5, 0.45, 20, 40],
  ]);
  expect(corners).toHaveLength(2 + 6);
});

test('corners and training stay inside any conditions', () => {
  const narrowing = fc.tuple(fc.constantFrom(...withLimits(offered.specs)), fc.nat(9), fc.nat(9));
  fc.assert(
    fc.property(
      fc.uniqueArray(narrowing, { minLength: 1, maxLength: 6, selector: ([spec]) => spec.name }),
      (chosen) => {
        const entries = chosen.map(
          ([
            {
              name,
              parameters: [first],
            },
            a,
            b,
          ]) => {
            const at = (tenth) => Math.min(first.max, first.min + ((first.max - first.min) * tenth) / 9);
            const [low, high] = [Math.min(a, b), Math.max(a, b)].map((tenth) =>
              first.integer ? Math.round(at(tenth)) : at(tenth),
            );
            return [name, { [first.name]: low === high ? low : [low, high] }];
          },
        );
        const config = configWith({ conditions: Object.fromEntries(entries) });
        const operators = resolveConditions(config, offered);
        const corners = cornersOf(operators, gateOf(config), config.search.maxLength, 0);
        const random = new Random(1);
        const space = { operators, maxLength: 4, evolvedShare: 0.5, rejected: [] };
        const trained = corners.map(() => ({ steps: breed(seedPopulation(corners, space), space, random).steps }));
        for (const recipe of [...corners, ...trained]) {
          expect(fitsOperators(recipe, operators), JSON.stringify(recipe)).toBe(true);
          expect(fitsOperators(recipe, withLimits(offered.specs))).toBe(true);
        }
      },
    ),
    { seed: 1, numRuns: 40 },
  );
});

test('limits need a number, and slices the columns that they use', () => {
  expect(() => configWith({ require: {} })).toThrow(/at least one of maxFlipRate/);
  expect(() => configWith({ require: { maxFlipRate: 10 } })).toThrow(/require.maxFlipRate is 10.*up to 1/);
  expect(() => configWith({ require: { eachGroup: { maxFlipRate: 0.1 } } })).toThrow(/data.groups/);
  expect(() => configWith({ require: { slices: [{ where: { site: 'a' }, maxFlipRate: 0.1 }] } })).toThrow(/"site"/);
  expect(configWith({ require: { maxFlipRate: '10%' } }).require).toEqual({ maxFlipRate: 0.1 });
});
