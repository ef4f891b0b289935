import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { compareModels, replay } from '../../../client/replay.js';
import { shrinkCollection } from '../../../collections/shrink.js';
import { junitOf } from '../../../collections/summary/junit.js';
import { describeModels, describeReplay } from '../../../collections/summary/terminal.js';
import { readMaskFile } from '../../../domains/image/read/masks/mask-file.js';
import {
  asCoco,
  asMasks,
  CATEGORIES,
  COVERED,
  detector,
  FED,
  linear,
  picturesIn,
  runOf,
  scenes,
  segmenter,
  strongest,
  TURNED,
  table,
} from './tiny-tasks.js';

const jsonIn = (...path: string[]) => JSON.parse(readFileSync(join(...path), 'utf8'));
const edit = (path: string, change: (text: string) => string) =>
  writeFileSync(path, change(readFileSync(path, 'utf8')));
const roughly = (value: unknown) =>
  JSON.parse(JSON.stringify(value, (_, each) => (typeof each === 'number' ? Number(each.toFixed(6)) : each)));
const figuresIn = ({ challenges }) => roughly(challenges.map(({ flips, metrics }) => ({ flips, metrics })));

async function detectionRun(labelled = true) {
  const all = await scenes(30);
  const models = {
    'model.onnx': detector(),
    'swapped.onnx': detector([1, 0]),
    'more.onnx': detector([2, 1, 0]),
    'weak.onnx': detector([0, 1], 0.55),
  };
  const files = { ...models, ...(labelled ? asCoco('test', all) : picturesIn('test', all)) };
  const config = {
    task: 'detection',
    models: [{ ...FED, confidence: 0.4, format: 'yolov8' }],
    data: 'test',
    conditions: 'all',
  };
  const run = await runOf(files, config, () => [TURNED, COVERED]);
  return { ...run, collection: await run.exported(), model: run.path('model.onnx') };
}

test("a detector's replay has the run's flips and mAP, whatever the order or number of its classes", async () => {
  const { collection, model, figures, path } = await detectionRun();
  const own = await replay({ collection, model });
  expect(figuresIn(own)).toEqual(roughly(figures));
  expect(own.challenges.every(({ flips }) => flips.count > 0 && flips.total > own.samples.count)).toBe(true);
  expect(own.challenges[1].parts.join()).toContain('-');
  expect(describeReplay(own)).toMatch(/confidence of 0.4.*mAP50.*100.0% → /s);
  expect(junitOf(own)).toContain('It takes mAP50 from 100.0% to');

  for (const other of [
    { model: path('swapped.onnx'), set: ['labels=[green,red]'] },
    { model: path('more.onnx'), set: ['labels=[blue,green,red]'] },
  ])
    expect(figuresIn(await replay({ collection, ...other }))).toEqual(figuresIn(own));
  await expect(replay({ collection, model: path('swapped.onnx') })).rejects.toThrow(/numbers its classes otherwise/);
  const usual = await replay({ collection, model, set: ['confidence=0.25'] });
  expect(usual.worstFlipRate).not.toBe(own.worstFlipRate);

  const onData = await replay({ collection, model, data: path('test') });
  const places = jsonIn(collection, 'collection.json').originals.map(({ sourceIndex }) => sourceIndex);
  expect(places.map((place) => onData.challenges[1].parts[place])).toEqual(own.challenges[1].parts);
});

test('a detector that finds less fails against its baseline, be that a model or an earlier result', async () => {
  const { collection, model, path } = await detectionRun();
  const weak = { collection, model: path('weak.onnx') };
  writeFileSync(path('earlier.json'), JSON.stringify(await replay({ collection, model })));
  const [byModel, byResult] = [
    await replay({ ...weak, baseline: model }),
    await replay({ ...weak, baseline: path('earlier.json') }),
  ];
  expect(byModel.checks[0]).toMatchObject({ challenge: null, outcome: 'fail' });
  expect(byResult.checks).toEqual(byModel.checks);
  expect((await replay({ ...weak, baseline: model, maxDrop: 0.05 })).outcome).toBe('fail');
  expect((await replay({ collection, model, baseline: path('earlier.json') })).outcome).toBe('pass');
  await expect(replay({ ...weak, baseline: path('earlier.json'), set: ['data.minIou=0.3'] })).rejects.toThrow(
    /other settings/,
  );
  edit(path('earlier.json'), (text) => text.replace('"parts":["1', '"parts":["'));
  await expect(replay({ ...weak, baseline: path('earlier.json') })).rejects.toThrow(/not the whole output/);
  const compared = await compareModels({ collection, models: [model, weak.model] });
  expect(compared.differences[0].cleanAccuracy.high).toBeLessThan(0);
  expect(describeModels(compared)).toMatch(/weak +clean/);
});

test('without labels, what a detector no longer finds is a loss against its baseline', async () => {
  const { collection, model, figures, path } = await detectionRun(false);
  expect(figuresIn(await replay({ collection, model }))).toEqual(roughly(figures));
  const result = await replay({ collection, model: path('weak.onnx'), baseline: model, maxDrop: 0.05 });
  expect(result.checks[0]).toMatchObject({ challenge: null, outcome: 'fail' });
});

test("the COCO files have the data's ids and moved boxes, and shrink with the collection", async () => {
  const { collection, model, path } = await detectionRun();
  const { id } = jsonIn(collection, 'collection.json').challenges[1];
  const [clean, changed] = ['originals', id].map((set) => jsonIn(collection, 'coco', `instances_${set}.json`));
  const given = jsonIn(path('test/instances.json')).annotations.filter(({ image_id }) =>
    clean.images.some(({ id }) => id === image_id),
  );
  const boxesOf = (annotations) => annotations.map(({ image_id, category_id, bbox }) => [image_id, category_id, bbox]);
  expect(clean.categories).toEqual(CATEGORIES);
  expect(boxesOf(clean.annotations)).toEqual(boxesOf(given));
  expect(
    boxesOf(jsonIn(collection, 'coco', 'detections_originals.json').filter(({ score }) => score > 0.4)).sort(),
  ).toEqual(boxesOf(given).sort());
  expect(boxesOf(changed.annotations)[0]).not.toEqual(boxesOf(given)[0]);
  expect(new Set(changed.annotations.map(({ iscrowd }) => iscrowd))).toEqual(new Set([0, 1]));

  const { folder } = await shrinkCollection({ collection, size: 5, out: path('small'), models: [path('weak.onnx')] });
  const { challenges } = await replay({ collection: folder, model });
  expect(challenges.map(({ flipRate }) => flipRate)).toEqual(
    challenges.map(({ collectionFlipRate }) => collectionFlipRate),
  );
  const files = jsonIn(folder, 'coco', `instances_${id}.json`).images.map(({ file_name }) => file_name);
  expect(files.sort()).toEqual(readdirSync(join(folder, 'changed', id)).map((name) => `changed/${id}/${name}`));
});

test('edited truths and settings are refused, and a module that a collection names is dropped', async () => {
  const { collection, model } = await detectionRun();
  for (const [file, from, to, refusal] of [
    ['truths.jsonl', /"box":\[[\d.]+/, '"box":["left"', /Line 1 of .* is no truth of detection/],
    ['truths.jsonl', /"objects"/, '"things"', /is no truth/],
    ['truths.jsonl', /.*\n/, '', /has \d+ of the \d+ truths/],
    ['collection.json', '"confidence": 0.4', '"confidence": 4', /damaged at "settings.confidence"/],
    ['collection.json', '"moving"', '"still"', /lacks "moving"/],
  ]) {
    const sound = readFileSync(join(collection, file));
    edit(join(collection, file), (text) => text.replace(from, to));
    await expect(replay({ collection, model })).rejects.toThrow(refusal);
    writeFileSync(join(collection, file), sound);
  }
  edit(join(collection, 'collection.json'), (text) =>
    text.replace('"confidence"', '"decoder": "absent.mjs", "confidence"'),
  );
  expect((await replay({ collection, model })).model.settings).not.toHaveProperty('decoder');
});

test("a segmenter's export has moved masks, and its replay the run's figures in any order of classes", async () => {
  const files = {
    'model.onnx': segmenter(),
    'turned.onnx': segmenter([1, 0, -1]),
    ...asMasks('test', await scenes(16)),
  };
  const smeared = { steps: [...COVERED.steps, { operator: 'exposure', parameters: { change: -1.5 } }] };
  const { exported, figures, path } = await runOf(
    files,
    { task: 'segmentation', models: [FED], data: 'test', conditions: 'all' },
    () => [smeared],
  );
  const collection = await exported();
  expect(figures[0].flips.count).toBeGreaterThan(0);
  expect(figuresIn(await replay({ collection, model: path('model.onnx') }))).toEqual(roughly(figures));
  const turned = await replay({ collection, model: path('turned.onnx'), set: ['labels=[green,red,background]'] });
  expect(figuresIn(turned)).toEqual(roughly(figures));
  const { challenges, originals } = jsonIn(collection, 'collection.json');
  const valuesIn = async (set: string) =>
    new Set((await readMaskFile(join(collection, 'masks', set, `${originals[0].sourceIndex}.png`), false)).values);
  expect(await valuesIn('originals')).toEqual(new Set([0, 1, 2]));
  expect(await valuesIn(challenges[0].id)).toContain(255);
});

test("a regressor is replayed at the run's tolerance, and not at one of its own", async () => {
  const files = {
    'model.onnx': linear([[2, 1]]),
    'off.onnx': linear([[2, 1.6]]),
    'test.csv': table('price', (a, b) => [(2 * a + b).toFixed(2)]),
  };
  const config = { domain: 'table', task: 'regression', data: 'test.csv', search: { nearRealRows: false } };
  const { exported, figures, path, target } = await runOf(files, config, strongest);
  const [collection, model] = [await exported(), path('model.onnx')];
  expect(figuresIn(await replay({ collection, model }))).toEqual(roughly(figures));
  expect(figures[0].metrics.changed.rmse).toBeGreaterThan(0.1);
  const off = await replay({ collection, model: path('off.onnx'), baseline: model, data: path('test.csv') });
  expect([off.model.settings, off.outcome]).toEqual([target.settings, 'fail']);
  const lenient = await replay({ collection, model: path('off.onnx'), set: ['data.tolerance=100'] });
  expect([lenient.model.settings, lenient.cleanAccuracy]).toEqual([{ tolerance: 100 }, 1]);
  const { folder } = await shrinkCollection({ collection, size: 20, out: path('small') });
  const [{ flipRate, collectionFlipRate }] = (await replay({ collection: folder, model })).challenges;
  expect(flipRate).toBe(collectionFlipRate);
});

test('each label keeps its threshold in a model that orders the labels otherwise', async () => {
  const files = {
    'model.onnx': linear([
      [1, 0],
      [0, 1],
    ]),
    'swapped.onnx': linear([
      [0, 1],
      [1, 0],
    ]),
    'test.csv': table('warm,wet', (a, b) => [Number(a > 0), Number(b > 0)]),
  };
  const models = [{ path: 'model.onnx', threshold: [0.5, 0.95] }];
  const config = { domain: 'table', task: 'multi-label', models, data: 'test.csv', search: { nearRealRows: false } };
  const { exported, figures, path } = await runOf(files, config, strongest);
  const swapped = await replay({
    collection: await exported(),
    model: path('swapped.onnx'),
    set: ['labels=[wet,warm]'],
  });
  expect(swapped.model.settings.threshold).toEqual([0.95, 0.5]);
  expect(figuresIn(swapped)).toEqual(roughly(figures));
  expect(figures[0].flips.count).toBeGreaterThan(0);
});
