import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseHTML } from 'linkedom';
import sharp from 'sharp';
import { expect, test } from 'vitest';
import { listConditions } from '../../../client/preview/conditions.js';
import { readSteps } from '../../../client/preview/parse-steps.js';
import { describeTried } from '../../../client/preview/tried-recipe.js';
import { tryRecipe } from '../../../client/preview/try.js';
import { range } from '../../../core/util/arrays.js';
import { fixture } from '../../domains/table/support.js';
import { within } from '../../engine/support.js';
import { classifier, pictures } from '../../support/onnx-models.js';
import { expectRefusal, folderWith } from '../../support/scratch-files.js';
import { DEMO, useHome } from '../../support/stack.js';
import { reviewTable, sentimentModel } from '../../support/text-models.js';

const { folder, aeb, json } = useHome();
const pageAt = (path) => parseHTML(readFileSync(path, 'utf8')).document;
const textsOf = (parent, selector) => [...parent.querySelectorAll(selector)].map(({ textContent }) => textContent);
const demo = { model: DEMO.model, data: DEMO.test, samples: 150 };

test('steps get values for what they leave out, and mistakes name the choices', () => {
  const strength = (name) => ({ name, unit: 'px', min: -4, max: 4, weakest: 0, limits: [-9, 9] });
  const parameters = [
    strength('right'),
    strength('down'),
    { name: 'size', unit: '%', min: 2, max: 6, integer: true },
    { name: 'extra', unit: '', min: 0, max: 1, absent: 0 },
  ];
  const offered = { specs: ['move', 'move:age'].map((name) => ({ name, parameters })), unusable: ['hue'] };
  expect(readSteps(['move:right=8', 'move:age:down=-1, extra=1'], offered)).toEqual([
    { operator: 'move', parameters: { right: 8, down: 0, size: 4 } },
    { operator: 'move:age', parameters: { right: 0, down: -1, size: 4, extra: 1 } },
  ]);
  expect(readSteps(['move'], offered)[0].parameters).toEqual({ right: 2, down: 2, size: 4 });
  for (const [steps, message] of [
    [['mvoe:right=1'], /Did you mean "move"\? Choose from: move, move:age/],
    [['hue:turn=1'], /does not apply/],
    [['move:left=1'], /no parameter "left".*right, -9 to 9 \(px\)/],
    [['move:right=10'], /from -9 to 9/],
    [['move:right='], /without a name and a value/],
    [['move:right=1,5'], /has "5" without/],
    [['move:size=2.5'], /whole number/],
    [['move:right=1,right=2'], /twice/],
    [['move', 'move'], /twice/],
    [[], /--step.*move, move:age/],
  ]) {
    expect(() => readSteps(steps, offered)).toThrow(message);
  }
});

test('a recipe flips what it has to, in the direction that it has to', async () => {
  const grey = { classes: 2, colour: (label) => [60, 60, 60].map((level) => level + 120 * label) };
  const files = folderWith({ ...classifier(grey), ...pictures(grey) });
  const out = join(files, 'seen.html');
  const tried = await tryRecipe({
    model: join(files, 'model.onnx'),
    data: join(files, 'x_test.npy'),
    steps: ['exposure:change=-3'],
    out,
  });
  expect(tried).toMatchObject({ samples: 80, cleanAccuracy: 1, flipRate: 0.5, validShare: 1, minFidelity: null });
  expect(tried.errors).toEqual([{ from: '1', to: '0', count: 40 }]);
  expect(new Set(textsOf(pageAt(out), 'figcaption'))).toEqual(new Set(['clean: 1', 'flips to: 0']));
});

test('warnings about the splits are left out, and one that only has the word in a name is kept', async () => {
  const grey = { classes: 2, colour: (label) => [60, 60, 60].map((level) => level + 120 * label) };
  const photos = range(40).map(async (i) => {
    const [r, g, b] = grey.colour(i % 2);
    const photo = sharp({ create: { width: 8, height: 8, channels: 3, background: { r, g, b: b + i } } });
    return [`data/${i % 2}/${i}.png`, await photo.png().toBuffer()];
  });
  const files = folderWith({
    ...classifier(grey),
    ...Object.fromEntries(await Promise.all(photos)),
    'data/0/split.png': 'cut',
  });
  const { warnings } = await tryRecipe({
    model: join(files, 'model.onnx'),
    data: join(files, 'data'),
    steps: ['exposure'],
  });
  expect(warnings).toEqual([expect.stringMatching(/Skipped 1 unreadable.*split\.png/)]);
});

test('no gate applies unless one is set, and under one a rate of few valid samples is not measured', async () => {
  const steps = ['gaussian_noise:sigma=40'];
  const open = await tryRecipe({ ...demo, steps });
  const gated = await tryRecipe({ ...demo, steps, set: ['search.minFidelity=0.95'] });
  expect(open).toMatchObject({ samples: 150, validShare: 1, measured: true });
  expect(gated).toMatchObject({ minFidelity: 0.95, measured: false, clean: open.clean });
  expect(gated.flipRate).toBeLessThan(open.flipRate);
  expect(describeTried(gated)).toMatch(/random 150 of.*at least.*not measured/s);
});

test('the commands need no service, draw again over their own files, and exit 2 on a mistake', async () => {
  const flags = ['--model', DEMO.model, '--data', DEMO.test, '--samples', '40', '--step'];
  const tried = await json(['try', ...flags, 'rotate:angle=90']);
  expect(tried.flipRate).toBeGreaterThan(0.5);
  expect((await sharp(join(folder, 'try.png')).metadata()).height).toBeGreaterThan(3 * 224);
  expect(await aeb(['try', ...flags, 'rotate:angel=5'])).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/angle.*degrees/),
  });
  expect(existsSync(join(folder, 'home'))).toBe(false);
});

test('conditions are listed and drawn without a model, a signed strength in both directions', async () => {
  const out = join(folderWith({}), 'drawn.html');
  const config = { data: DEMO.test, conditions: { rotate: { angle: [-90, 90] }, jpeg: { quality: [40, 100] } } };
  const { operators, presets, others } = await listConditions({ config, out });
  expect(operators.map(({ name }) => name).sort()).toEqual(['jpeg', 'rotate']);
  expect(operators.find(({ name }) => name === 'rotate').parameters[0]).toMatchObject({
    name: 'angle',
    unit: 'degrees clockwise',
    min: -90,
    max: 90,
  });
  expect(presets.map(({ name }) => name)).toEqual(expect.arrayContaining(['everyday', 'camera', 'all']));
  expect(others).toContain('gaussian_blur');
  const strip = [...pageAt(out).querySelectorAll('.strip')].find(({ textContent }) => textContent.includes('angle'));
  expect(textsOf(strip, 'figcaption')).toEqual(['clean', 'angle -90', 'angle -45', 'angle 0', 'angle 45', 'angle 90']);
  const sources = [...strip.querySelectorAll('img')].map((image) => image.getAttribute('src'));
  expect([new Set(sources).size, sources[3]]).toEqual([5, sources[0]]);
  await expectRefusal(listConditions({ data: DEMO.test, model: '' }), /models\.0\.path/);
  await expectRefusal(listConditions({ data: DEMO.test, set: ['domain=graph'] }), /depend on the model/);
  await expectRefusal(listConditions({ data: DEMO.test, set: ['conditions=kamera'] }), /Choose from: .*camera/);
});

test("text and tables are drawn as marked words, and users' text stays text", async () => {
  const files = folderWith({
    ...within('model', sentimentModel()),
    'test.tsv': reviewTable(30).replaceAll('\t1', ' <img src=x>\t1'),
  });
  const text = { data: join(files, 'test.tsv'), set: ['domain=text', 'search.guardModel=false'], out: files };
  const listed = await listConditions({ ...text, set: [...text.set, 'conditions={typo: true}'] });
  const tried = await tryRecipe({ ...text, model: join(files, 'model'), steps: ['swap-letters'] });
  const table = await listConditions({
    data: fixture('people.csv'),
    set: ['domain=table'],
    out: join(files, 'table.html'),
  });
  for (const { drawing } of [listed, tried, table]) {
    expect(pageAt(drawing).querySelectorAll('mark').length).toBeGreaterThan(1);
    expect(pageAt(drawing).querySelectorAll('img')).toHaveLength(0);
  }
  expect(readFileSync(tried.drawing, 'utf8')).toContain('src=x');
  await expectRefusal(listConditions({ ...text, out: join(files, 'text.png') }), /ends in \.html/);
});
