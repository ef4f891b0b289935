import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { UserError } from '../../../../../core/util/errors.js';
import { changePixels } from '../../../../../domains/image/change/apply.js';
import { loadImageOperators } from '../../../../../domains/image/change/operators/index.js';
import { imageOf, RGB_32, scenes } from './support.js';

const folder = mkdtempSync(join(tmpdir(), 'aeb operators '));
afterAll(() => rmSync(folder, { recursive: true }));

let written = 0;
function moduleOf(source: string): string {
  const path = join(folder, `${written++}.mjs`);
  writeFileSync(path, source);
  return path;
}

const operatorWith = (overrides: string): string => `export default {
  name: 'mine', family: 'own', parameters: [{ name: 'level', unit: 'levels', min: 0, max: 9, weakest: 0 }],
  describe: () => 'fill', prepare: ({ level }) => (pixels) => pixels.fill(level), ${overrides} };`;
const steps = [{ operator: 'mine', parameters: { level: 7 } }];

test('a module may export a single operator, without tags', async () => {
  const operators = await loadImageOperators(moduleOf(operatorWith('')));
  expect(operators.at(-1)).toMatchObject({ name: 'mine', resembles: [] });
  const [{ data }] = await changePixels(scenes(1), steps, operators);
  expect(new Set(data)).toEqual(new Set([7]));
});

test('a donor of another shape reaches the operator in the shape of the sample', async () => {
  const source = operatorWith('prepare: () => (pixels, { donor }) => pixels.set(donor().data)');
  const donor = imageOf({ width: 32, height: 64, channels: 3 }, (x, y) => x + y);
  const input = { ...scenes(1)[0], donor: () => donor };
  const changed = await changePixels([input], steps, await loadImageOperators(moduleOf(source)));
  expect(changed).toEqual([imageOf(RGB_32, (x, y) => x + y + 16)]);
});

test('a parameter may go as far as its limits', async () => {
  const source = operatorWith("parameters: [{ name: 'level', unit: '', min: 0, max: 5, weakest: 0, limits: [0, 7] }]");
  const [{ data }] = await changePixels(scenes(1), steps, await loadImageOperators(moduleOf(source)));
  expect(data[0]).toBe(7);
});

test('a missing module names the setting', async () => {
  await expect(loadImageOperators(join(folder, 'absent.mjs'))).rejects.toThrow(
    /absent.mjs does not exist.*AEB_OPERATORS/,
  );
});

test.each([
  ['a syntax error', 'export default [', /did not load/],
  ['no default export', 'export const operators = [];', /exports no operators/],
  ['the name of a built-in', operatorWith("name: 'fog'"), /fog .* already taken/],
  ['a misspelt key', operatorWith('needsColor: true'), /needsColor/],
  ['a way round the gate', operatorWith('ungated: true'), /ungated/],
  ['the geometry family', operatorWith("family: 'geometry'"), /another family/],
  ['an unknown tag', operatorWith("resembles: ['hail']"), /resembles.0.*gaussian_noise/],
  ['no strength', operatorWith("parameters: [{ name: 'a', unit: '', min: 0, max: 1 }]"), /weakest/],
  [
    'an empty range',
    operatorWith("parameters: [{ name: 'a', unit: '', min: 1, max: 1, weakest: 1 }]"),
    /less than max/,
  ],
  [
    'limits inside the range',
    operatorWith("parameters: [{ name: 'a', unit: '', min: 0, max: 2, weakest: 0, limits: [0, 1] }]"),
    /limits include/,
  ],
  ['no function', operatorWith('prepare: undefined'), /prepare: give a function/],
  ['no phrase', operatorWith('describe() {}'), /must return a phrase/],
  ['no change', operatorWith('prepare() {}'), /must return a function/],
  ['returned pixels', operatorWith('prepare: () => (pixels) => pixels.map(() => 0)'), /in place/],
  ['an asynchronous change', operatorWith('prepare: () => async () => {}'), /promise/],
  [
    'randomness of its own',
    operatorWith('prepare: () => (p) => p.set(p.map(() => Math.random() * 255))'),
    /two results/,
  ],
])('a module with %s is refused, with the cause', async (_, source, message) => {
  const path = moduleOf(source);
  const error = await loadImageOperators(path).catch((caught) => caught);
  expect(error).toBeInstanceOf(UserError);
  expect(error.message).toMatch(message);
  expect(error.message).toContain(path);
});

test('an operator that throws in mid-run is named as the mistake', async () => {
  const source = operatorWith("prepare: (_, { width }) => () => { if (width < 32) throw new Error('too narrow'); }");
  const operators = await loadImageOperators(moduleOf(source));
  const error = await changePixels(scenes(1, { width: 8, height: 8, channels: 3 }), steps, operators).catch(
    (caught) => caught,
  );
  expect(error).toBeInstanceOf(UserError);
  expect(error.message).toMatch(/mine failed: too narrow/);
});
