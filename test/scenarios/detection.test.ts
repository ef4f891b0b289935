import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { resultSchema } from '../../core/result/schema.js';
import { useBrowser } from '../support/browser.js';
import { colourDetector, colouredBoxes } from '../support/detector.js';
import { asFlags, QUICK, useHome } from '../support/stack.js';

const { folder, aeb, json } = useHome();
const openPage = useBrowser();

test('a detector and its COCO file get a verdict, a report with boxes, and a collection that replays', async (context) => {
  for (const [name, content] of Object.entries({ ...(await colouredBoxes(80)), 'model.onnx': colourDetector() })) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  const settings = [
    ...QUICK,
    'conditions={rotate: {angle: [-10, 10]}, exposure: {change: [-3, 0]}}',
    'require={maxFlipRate: 0.1, slices: [{class: red, size: small, maxFlipRate: 1}]}',
  ];
  const { code, stdout } = await aeb([
    'start-run',
    '--model',
    'model.onnx',
    '--data',
    'instances.json',
    '--id',
    'boxes',
    ...asFlags(settings),
  ]);
  expect([code, stdout]).toEqual([1, expect.stringMatching(/^FAIL: .*of the found objects flip/m)]);
  const { task, models, challenges, curves, verdict } = resultSchema.parse(await json(['result', 'boxes']));
  expect([task, models[0].metrics.map50, models[0].byClass.length]).toEqual(['detection', 1, 3]);
  expect(verdict.checks.map(({ slice, outcome }) => [slice, outcome])).toEqual([
    [null, 'fail'],
    ['class red and small objects', 'pass'],
  ]);
  expect(curves.map(({ operator, breakingPoint }) => [operator, breakingPoint !== null])).toEqual([
    ['rotate', false],
    ['exposure', true],
  ]);
  const [{ clean, changed }] = challenges[0].metrics;
  expect(changed.recall).toBeCloseTo(clean.recall - challenges[0].flipRate, 1);

  await json(['export', 'boxes', '--out', 'collection']);
  const replayed = await json(['replay', 'collection', '--model', 'model.onnx']);
  expect(replayed.challenges.map(({ flips }) => flips)).toEqual(challenges.map(({ targets }) => targets[0].flips));

  await json(['report', 'boxes', '--out', 'boxes.html']);
  const { page } = await openPage(context);
  await page.goto(pathToFileURL(join(folder, 'boxes.html')).href);
  expect(await page.locator('.worst figcaption').first().innerText()).toMatch(/\d of \d found[\s\S]*lost/);
  expect(await page.locator('#metrics table').first().innerText()).toMatch(/mAP50[\s\S]*worst case/);
});
