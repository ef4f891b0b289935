import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { parse } from 'csv-parse/sync';
import { expect, test } from 'vitest';
import { resultSchema } from '../../core/result/schema.js';
import { range } from '../../core/util/arrays.js';
import { useBrowser } from '../support/browser.js';
import { classifier, pictures } from '../support/onnx-models.js';
import { folderWith } from '../support/scratch-files.js';
import { asFlags, DEMO, useHome } from '../support/stack.js';

const { folder, aeb, json } = useHome();
const openPage = useBrowser();

/** Together these leave an SSIM far under 0.8. */
const HARSH = { rotate: { angle: [-5, 5] }, gaussian_noise: { sigma: [0, 60] }, jpeg: { quality: [10, 100] } };
const MILD = { brightness: { change: [0, 2] } };

function start(id, config, ...flags) {
  const search = {
    queries: 1500,
    population: 8,
    finalists: 4,
    finalistSamples: 100,
    confirmSamples: 300,
    curveQueries: 1500,
  };
  const whole = { models: DEMO.model, data: DEMO.test, ...config, search: { ...search, ...config.search } };
  writeFileSync(join(folder, `${id}.json`), JSON.stringify(whole));
  return aeb(['start-run', `${id}.json`, '--id', id, ...flags]);
}
const resultOf = async (id) => resultSchema.parse(await json(['result', id]));
const CORNER = ['rotate:angle=5', 'gaussian_noise:sigma=60', 'jpeg:quality=10'];

test('a model that breaks inside declared conditions fails, with no gate, and the run is completed', async () => {
  const { code, stdout } = await start('harsh', { conditions: HARSH, require: { maxFlipRate: 0.1 } });
  const { status, verdict, challenges, models, cost } = await resultOf('harsh');
  expect([code, status, verdict.outcome]).toEqual([1, 'completed', 'fail']);
  expect((await aeb(['wait', 'harsh'])).code).toBe(1);
  expect(stdout).toMatch(/^FAIL: .*\nConditions: rotate angle -5 to 5[\s\S]*\nNext: /m);

  for (const { operator, parameters } of challenges.flatMap(({ recipe }) => recipe.steps)) {
    for (const [name, value] of Object.entries(parameters)) {
      expect(value).toBeGreaterThanOrEqual(HARSH[operator][name][0]);
      expect(value).toBeLessThanOrEqual(HARSH[operator][name][1]);
    }
  }
  expect(challenges.map(({ validShare }) => validShare)).toEqual(challenges.map(() => 1));
  expect(challenges[0].targets[0].meanFidelity).toBeLessThan(0.7);
  const steps = CORNER.flatMap((step) => ['--step', step]);
  const corner = await json(['try', '--model', DEMO.model, '--data', DEMO.test, '--samples', '300', ...steps]);
  const highest = Math.max(...challenges.map(({ flipRate }) => flipRate));
  expect(highest).toBeGreaterThan(corner.flips.low);
  expect(models[0].worstCase.flips.value).toBeGreaterThanOrEqual(highest);
  expect(cost.queries.curves).toBeLessThanOrEqual(1500);
});

test('the curves break where they cross the limit, and the robust accuracy follows from the export', async () => {
  const { curves, models } = await resultOf('harsh');
  expect(curves.map(({ operator, parameter }) => `${operator} ${parameter}`)).toEqual([
    'rotate angle',
    'gaussian_noise sigma',
    'jpeg quality',
  ]);
  const { points, breakingPoint } = curves[1];
  const past = points.findIndex(({ flipRate }) => flipRate > 0.1);
  expect([points[0].value, points[0].flipRate, points.at(-1).value]).toEqual([0, 0, 60]);
  expect(breakingPoint).toBeGreaterThanOrEqual(points[past - 1].value);
  expect(breakingPoint).toBeLessThanOrEqual(points[past].value);

  const { flips, alone, added } = models[0].worstCombination;
  expect(added.value).toBeCloseTo(flips.value - Math.max(...alone.map((step) => step.flips.value)));

  await json(['export', 'harsh', '--out', 'harsh']);
  const { originals } = JSON.parse(readFileSync(join(folder, 'harsh', 'collection.json'), 'utf8'));
  const rows = parse(readFileSync(join(folder, 'harsh', 'metadata.csv')), { columns: true });
  const broken = new Set(rows.filter((row) => row.prediction !== row.label).map((row) => Number(row.source_index)));
  const survivors = originals.filter((each) => each.prediction === each.label && !broken.has(each.sourceIndex));
  expect(models[0].robustAccuracy).toBe(survivors.length / 300);
});

test("the report's first screen has the outcome, conditions, pictures, direction and next step", async (context) => {
  const { page, problems } = await openPage(context, { viewport: { width: 1280, height: 800 } });
  await page.goto(pathToFileURL((await json(['report', 'harsh', '--out', 'harsh.html'])).html).href);
  for (const part of ['.outcome.fail', '.tested', '.worst img', '.direction', '.next']) {
    const { y, height } = await page.locator(part).first().boundingBox();
    expect(y + height, part).toBeLessThan(800);
  }
  expect(await page.locator('.direction').textContent()).toMatch(
    /\d+ of \d+ flips turn (\S+ )?into|no common direction/,
  );
  const order = await page.locator('section').evaluateAll((all) => all.map(({ id }) => id));
  expect(order.slice(0, 3)).toEqual(['curves', 'slices', 'challenges']);
  expect(await page.locator('#curves svg.plot').count()).toBe(3);
  expect(await page.locator('#slices td').allTextContents()).not.toContainEqual(expect.stringMatching(/^0 of/));
  expect(problems).toEqual([]);
});

test('a gate that hides the flips gives no pass', async () => {
  const { code } = await start('gated', {
    conditions: HARSH,
    require: { maxFlipRate: 0.15 },
    search: { minFidelity: 0.97 },
  });
  const { verdict, challenges, curves } = await resultOf('gated');
  expect(Math.max(...challenges.map(({ interval }) => interval[1]))).toBeLessThan(0.15);
  expect([code, verdict.outcome]).toEqual([1, 'inconclusive']);
  expect(verdict.checks[0].message).toMatch(/valid, so it is not measured/);
  expect(curves).toMatchObject((await resultOf('harsh')).curves.map(({ points }) => ({ points })));
});

test('mild conditions pass and say what that does not prove; a small slice says how many samples it needs', async () => {
  const { code, stdout } = await start('mild', {
    conditions: MILD,
    require: { maxFlipRate: 0.1, minCleanAccuracy: 0.8 },
  });
  expect([code, stdout]).toEqual([0, expect.stringMatching(/^PASS: [\s\S]*^What this does not prove: /m)]);

  const slices = [{ class: 1, maxFlipRate: 0.09 }];
  const sliced = await start('sliced', { conditions: MILD, require: { slices } }, '--json');
  const { outcome, samplesNeeded, nextStep } = sliced.json.verdict;
  expect([sliced.code, outcome]).toEqual([1, 'inconclusive']);
  expect(nextStep).toContain(`search.confirmSamples=${samplesNeeded}`);
  const settled = await start('settled', {
    conditions: MILD,
    require: { slices },
    search: { confirmSamples: samplesNeeded },
  });
  expect(settled.code).toBe(0);
});

test('without labels no figure is called an accuracy, in the terminal or the report', async () => {
  const { code, stdout } = await start(
    'bare',
    { conditions: HARSH },
    ...asFlags(['data.labelled=false', 'models.0.mean=0']),
  );
  const { unlabelled, verdict, models, challenges } = await resultOf('bare');
  expect([code, unlabelled, verdict.outcome]).toEqual([0, true, null]);
  expect([models[0].cleanAccuracy, challenges[0].targets[0].cleanAccuracy]).toEqual([null, null]);
  const { html, markdown } = await json(['report', 'bare', '--out', 'bare.html']);
  const page = readFileSync(html, 'utf8').replace(/<style>.*<\/style>|<details class="card long">.*/gs, '');
  for (const text of [stdout, page, readFileSync(markdown, 'utf8')]) {
    expect(text).toMatch(/changed predictions/i);
    expect(text.match(/.{0,40}(accuracy|right answers).{0,40}/gi)).toBeNull();
  }
});

test.each([
  [{ conditions: { rotate: { angle: [5, -5] } } }, /reversed range/],
  [{ conditions: { extends: 'camera', border: 'pink' } }, /mirror, edge, wrap/],
  [{ conditions: MILD, require: { slices: [{ class: 'Hat', maxFlipRate: 0.1 }] } }, /names the class "Hat"/],
])('%j is a mistake', async (config, message) => {
  const { code, stderr } = await start(`bad-${Object.keys(config.conditions)[0]}`, config);
  expect([code, stderr]).toEqual([2, expect.stringMatching(message)]);
});

test('by default a clear failure ends the search and the check early, and a harmless point its curve', async () => {
  const config = { conditions: { ...HARSH, ...MILD }, require: { maxFlipRate: 0.1 } };
  const search = { queries: 30_000, patience: 1000, finalists: 2, confirmSamples: null, curveQueries: null };
  expect((await start('early', { ...config, search })).code).toBe(1);
  const { queries, verdict, challenges, curves, data, notes } = await resultOf('early');
  expect([verdict.outcome, queries < 15_000]).toEqual(['fail', true]);
  expect(challenges[0].targets[0].valid.total).toBe(Math.floor(data.heldOut / 3));
  expect(notes.map(({ text }) => text).join(' ')).toMatch(/The search ended after.*show that the limit is passed/);
  const [harmful, harmless] = ['gaussian_noise', 'brightness'].map((name) =>
    curves.find(({ operator }) => operator === name).points.at(-1),
  );
  expect(harmless.samples).toBeLessThan(0.7 * harmful.samples);
  expect(harmless.interval[1]).toBeLessThanOrEqual(0.1);

  // The slice cannot fail, and yet a search that stopped early does not pass it.
  const require = { maxFlipRate: 0.1, slices: [{ class: 1, maxFlipRate: 1 }] };
  await start('early-slice', { ...config, require, search: { ...search, curveQueries: 0 } });
  const { checks } = (await resultOf('early-slice')).verdict;
  expect(checks.find(({ slice }) => slice)).toMatchObject({ outcome: 'inconclusive', stoppedEarly: true });

  const extended = await aeb(['extend', 'early', '--generations', '2', '--json']);
  expect(extended.json.queries).toBeGreaterThan(queries);
});

test('a search begins on the first part of a large draw, and its figures are those of the whole', async () => {
  const files = folderWith({ ...classifier(), ...pictures({ numbers: range(4400) }) });
  const search = { queries: undefined, patience: 600, finalists: 1, curveQueries: 0 };
  const config = { models: join(files, 'model.onnx'), data: { test: join(files, 'x_test.npy'), maxSamples: 4096 } };
  const { stdout, stderr } = await start('drawn', {
    ...config,
    conditions: { brightness: { change: [0, 80] } },
    search,
  });
  expect(stdout + stderr).toMatch(/begins on 2,048 samples[\s\S]*Expected time[\s\S]*a random 4,096 of them/);
  const { data, models, challenges } = await resultOf('drawn');
  expect([data.samples, models.length, models[0].cleanAccuracy]).toEqual([4096, 1, 1]);
  expect(challenges[0].targets[0].flips.total).toBe(300);
  expect(models[0].worstCase.flips.value).toBeGreaterThanOrEqual(challenges[0].flipRate);
});
