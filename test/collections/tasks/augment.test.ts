import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { pictureSet } from '../../../collections/augment/pictures.js';
import { textSet } from '../../../collections/augment/rows.js';
import { range } from '../../../core/util/arrays.js';
import { decodeImage } from '../../../domains/image/read/codec.js';
import { readMaskFile } from '../../../domains/image/read/masks/mask-file.js';
import { domainFor } from '../../../domains/index.js';
import { loadConfig } from '../../../engine/config-file.js';
import { labelsIn } from '../../../engine/prepare/data-labels.js';
import { loadRecords } from '../../../engine/prepare/ingest.js';
import { classFolders, within } from '../../engine/support.js';
import { classifier } from '../../support/onnx-models.js';
import { folderWith } from '../../support/scratch-files.js';
import {
  asCoco,
  asMasks,
  CATEGORIES,
  COLOURS,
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

const textIn = (...path: string[]) => readFileSync(join(...path), 'utf8');
const linesIn = (...path: string[]) =>
  textIn(...path)
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
const TURNS = { rotate: { angle: [15, 30] } };

/** By aeb's own reader, under the run's config. */
async function readBack({ target, config }, path: string) {
  const { read } = domainFor(target);
  const view = target.view?.working ? { ...target.view, working: 1000 } : target.view;
  const records = [];
  for await (const record of loadRecords({ reader: read, paths: [path], data: config.data, view, role: 'train' }))
    records.push({ ...record, sample: read.decode(record.bytes, view) });
  return records;
}

test("boxes come back in the user's format and ids, on their objects, and without the test pictures", async () => {
  const [tested, train] = [await scenes(12), await scenes(3, 100, 3)];
  const yoloRow = ({ label, x, y, size }) =>
    [label, ...[x + size / 2, y + size / 2, size, size].map((each) => each / 96)].join(' ');
  const vocObject = ({ label, x, y, size }) =>
    `<object><name>${['red', 'R&amp;D'][label]}</name><bndbox><xmin>${x + 1}</xmin><ymin>${y + 1}</ymin><xmax>${x + size}</xmax><ymax>${y + size}</ymax></bndbox></object>`;
  const files = {
    'model.onnx': detector(),
    ...asCoco('test', tested),
    ...asCoco('coco', [...train, tested[0]]),
    ...picturesIn('yolo/images', train),
    'yolo/data.yaml': 'train: images\nnames: [red, "no"]',
    ...picturesIn('voc/JPEGImages', train),
    ...Object.fromEntries(
      train.flatMap(({ n, objects }) => [
        [`yolo/labels/${n}.txt`, objects.map(yoloRow).join('\n')],
        [`voc/Annotations/${n}.xml`, `<annotation>${objects.map(vocObject).join('')}</annotation>`],
      ]),
    ),
  };
  const config = {
    task: 'detection',
    models: [{ ...FED, format: 'yolov8' }],
    data: { test: 'test', train: 'coco' },
    conditions: TURNS,
  };
  const run = await runOf(files, config, () => [TURNED]);
  for (const [format, names] of Object.entries({ coco: COLOURS, yolo: ['red', 'no'], voc: ['red', 'R&D'] })) {
    const made = await run.augmented(`out-${format}`, format === 'coco' ? {} : { data: run.path(format) });
    expect(made).toMatchObject({ format, originals: 3, changed: 6, leftOut: format === 'coco' ? 1 : 0 });
    const records = await readBack(run, made.data);
    const levels = records.flatMap(({ label, sample: { data, width } }) =>
      JSON.parse(label)
        .objects.filter(({ isCrowd }) => !isCrowd)
        .map(({ name, box }) => {
          const [x, y] = [0, 1].map((axis) => Math.floor(((box[axis] + box[axis + 2]) / 2) * width));
          return data[3 * (y * width + x) + names.indexOf(name)];
        }),
    );
    expect(records.map(({ sample }) => sample.width)).toEqual(range(9).map(() => 96));
    expect(levels.length).toBeGreaterThan(2 * train.flatMap(({ objects }) => objects).length);
    expect(Math.min(...levels)).toBeGreaterThan(125);
  }
  expect(JSON.parse(textIn(run.path('out-coco/instances.json'))).categories).toEqual(CATEGORIES);
  expect(textIn(run.path('out-yolo/data.yaml'))).toContain('- "no"');
  await expect(run.augmented('none', { data: run.path('test') })).rejects.toThrow(/also in data.test/);
  expect(readdirSync(run.path('none'))).toEqual([]);
});

test('test pictures that the run did not draw are left out too, and have to be there', async () => {
  const [tested, train] = [await scenes(40), await scenes(3, 100)];
  const files = { 'model.onnx': detector(), ...asCoco('test', tested), ...asCoco('train', [...train, ...tested]) };
  const config = {
    task: 'detection',
    models: [{ ...FED, format: 'yolov8' }],
    data: { test: 'test', train: 'train', maxSamples: 20, cluster: false },
    conditions: TURNS,
  };
  const run = await runOf(files, config, () => [TURNED]);
  expect((await run.engine.datasets.open(run.target)).dataset.index.keys).toHaveLength(20);
  expect(await run.augmented('out')).toMatchObject({ originals: 3, leftOut: 40 });
  rmSync(run.path('test'), { recursive: true });
  await expect(run.augmented('later')).rejects.toThrow(/read only a part of data.test.*test/);
});

test("masks follow their pictures and keep the user's values", async () => {
  const files = {
    'model.onnx': segmenter(),
    ...asMasks('test', await scenes(12)),
    ...asMasks('train', await scenes(2, 100, 3)),
  };
  const run = await runOf(
    files,
    { task: 'segmentation', models: [FED], data: { test: 'test', train: 'train' }, conditions: TURNS },
    () => [TURNED],
  );
  const { folder, data } = await run.augmented('out', { copies: 1 });
  expect(await readBack(run, data)).toHaveLength(4);
  for (const { file, copy } of linesIn(folder, 'augment.jsonl')) {
    const picture = await decodeImage(readFileSync(join(folder, file)));
    const { values } = await readMaskFile(join(folder, file.replace('images', 'masks')), false);
    const seen = (at: number) => [0, 1].findIndex((channel) => picture.data[3 * at + channel] > 70) + 1;
    expect(values.filter((value, at) => value !== 255 && value !== seen(at)).length).toBeLessThan(0.015 * 96 * 96);
    expect(values.includes(255)).toBe(copy > 0);
  }
});

test('class folders and manifests keep their form, a seed fixes the copies, and nothing rejected is used', async () => {
  const pictures = await classFolders(3, 36);
  const [tested, train] = [Object.entries(pictures).slice(0, 30), Object.entries(pictures).slice(30)];
  const files = {
    ...classifier({ classes: 3 }),
    ...within('test', Object.fromEntries(tested)),
    ...within('train', Object.fromEntries(train)),
    'train/list.csv': ['path,label', ...train.map(([name]) => `${name},${name.split('/')[1]}`)].join('\n'),
  };
  const conditions = { ...TURNS, exposure: { change: [-1, -0.5] } };
  const run = await runOf(
    files,
    { data: { test: 'test/images', train: 'train/images', cluster: false }, conditions },
    () => [TURNED],
  );
  const made = await run.augmented('first', { copies: 5 });
  const lines = linesIn(made.folder, 'augment.jsonl');
  expect(made.format).toBe('class folders');
  expect((await readBack(run, made.data)).map(({ name, label }) => [name, label]).sort()).toEqual(
    lines.map(({ file, source_name }) => [file, source_name[0]]).sort(),
  );
  expect(new Set(lines.map(({ origin }) => origin))).toEqual(new Set(['original', 'finalist', 'mutation', 'random']));
  const stepsIn = (all) => all.flatMap(({ recipe }) => recipe?.steps ?? []);
  const isInside = ({ parameters: { angle, change } }) =>
    (angle >= 15 && angle <= 30) || (change >= -1 && change <= -0.5);
  expect(stepsIn(lines).filter((step) => !isInside(step))).toEqual([]);
  const again = async (out, options, rejected?) =>
    linesIn((await run.augmented(out, { copies: 5, ...options }, rejected)).folder, 'augment.jsonl');
  expect(await again('second', {})).toEqual(lines);
  expect(await again('third', { seed: 99 })).not.toEqual(lines);
  expect(new Set(stepsIn(await again('reviewed', {}, [TURNED])).map(({ operator }) => operator))).toEqual(
    new Set(['exposure']),
  );
  const listed = await run.augmented('listed', { data: run.path('train/list.csv'), copies: 1 });
  expect([listed.format, (await readBack(run, listed.data)).length]).toEqual(['manifest', 12]);
});

test("a table's copies keep their labels and the columns that the model does not take", async () => {
  const rows = (seed: number, note: string) => table('id,price', (a, b) => [note, (2 * a + b).toFixed(2)], 40, seed);
  const files = {
    'model.onnx': linear([[2, 1]]),
    'test.csv': rows(0, 'x'),
    'train.csv': rows(1, '007'),
    'odd.csv': rows(2, '=A1'),
  };
  const data = { test: 'test.csv', train: 'train.csv', labelColumn: 'price', ignore: ['id'] };
  const run = await runOf(
    files,
    { domain: 'table', task: 'regression', data, search: { nearRealRows: false } },
    strongest,
  );
  const made = await run.augmented('out', { copies: 1 });
  const [records, lines] = [await readBack(run, made.data), linesIn(made.folder, 'augment.jsonl')];
  const given = await readBack(run, run.path('train.csv'));
  expect(records.map(({ label }) => label)).toEqual(lines.map(({ source_index }) => given[source_index].label));
  expect(records.map(({ key }, row) => key === given[lines[row].source_index].key)).toEqual(
    lines.map(({ copy }) => copy === 0),
  );
  expect(lines.map(({ row }) => row)).toEqual(range(records.length, 1));
  expect(textIn(made.data)).toMatch(/^a,b,id,price\n[^,]+,[^,]+,007,/);
  const odd = await run.augmented('odd', { data: run.path('odd.csv'), copies: 1 });
  expect([linesIn(odd.data)[0].id, existsSync(join(odd.folder, 'train.csv'))]).toEqual(['=A1', false]);
});

test("texts keep the user's columns", async () => {
  const folder = folderWith({ 'train.tsv': 'premise\thypothesis\tgold_label\n- a cat\tan animal\t1\n' });
  const path = join(folder, 'train.tsv');
  const config = await loadConfig({ config: { domain: 'text' }, models: ['model.onnx'], data: path });
  const target = { domain: 'text' };
  const set = await textSet({ folder, paths: [path], data: config.data, dataLabels: { labels: ['1'] }, target });
  await set.add({ sample: ['- a dog', 'a "pet"'], label: '1' });
  await set.finish();
  expect(linesIn(folder, set.main)).toEqual([{ premise: '- a dog', hypothesis: 'a "pet"', gold_label: 1 }]);
  expect(await readBack({ target, config }, join(folder, set.main))).toMatchObject([
    { label: '1', sample: ['- a dog', 'a "pet"'] },
  ]);
});

test.each([
  ['regression', 'age', ['-1.5', '30']],
  ['multi-label', 'cat,dog', ['1,1', '0,1']],
  ['multi-label', 'tags', ['cat|dog', 'dog']],
])("a manifest of %s with the columns %s reads back as the user's does", async (task, header, cells) => {
  const rows = [`file_name,${header}`, ...cells.map((cell, n) => `images/${n}.png,${cell}`)];
  const path = join(
    folderWith({ ...picturesIn('images', await scenes(2)), 'train.csv': rows.join('\n') }),
    'train.csv',
  );
  const config = await loadConfig({ config: { task }, models: ['model.onnx'], data: path });
  const view = { width: 8, height: 8, channels: 3, working: 16, resize: 8, interpolation: 'bilinear' };
  const run = { target: { domain: 'image', task, view }, config };
  const dataLabels = await labelsIn(domainFor(config).read, [path], config.data, 'train');
  const folder = folderWith({});
  const set = await pictureSet({ folder, paths: [path], data: config.data, dataLabels, target: run.target });
  const given = await readBack(run, path);
  for (const record of given) await set.add({ ...record, id: String(record.position) });
  await set.finish();
  const written = await readBack(run, join(folder, set.main));
  expect(written.map(({ key, label }) => [key, label])).toEqual(given.map(({ key, label }) => [key, label]));
});
