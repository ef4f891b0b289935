import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { checkedRequest } from '../../../client/request.js';
import { heldOutOf } from '../../../core/samples/target.js';
import { range } from '../../../core/util/arrays.js';
import type { DatasetIndex } from '../../../db/dataset.js';
import { imageDomain } from '../../../domains/image/index.js';
import { encodePng } from '../../../domains/image/read/codec.js';
import { loadConfig } from '../../../engine/config-file.js';
import { drawSize } from '../../../engine/prepare/draw.js';
import { prepareFirstPart } from '../../../engine/prepare/prepare.js';
import { readRest } from '../../../engine/prepare/read-rest.js';
import { configWith } from '../../core/search/landscape.js';
import { npyFile } from '../../support/image-data.js';
import { classifier, pixelsOf } from '../../support/onnx-models.js';
import { classFolders, engineIn, prepareIn, projectWith } from '../support.js';

async function drawn(folder: string, set: string[] = []) {
  const run = await prepareIn(folder, undefined, set);
  return { ...run, index: await run.engine.store.getJson<DatasetIndex>(run.target.dataset) };
}
const project = async (files, data = {}) =>
  projectWith({ ...classifier(), ...files }, { data: { test: 'images', maxSamples: 80, ...data } });
const picture = (data) => encodePng({ width: 8, height: 8, channels: 3, data });

test('a draw reads only its own files, covers the classes, and says what it is', async () => {
  const folder = await project(await classFolders(4, 400));
  const { index, said, prepared, target } = await drawn(folder);
  expect(prepared.data).toMatchObject({ samples: 80, drawnFrom: 400 });
  expect(said).toContain('data.test has 400 samples, and every figure rests on a random 80 of them');
  for (const label of '0123') expect(index.labels.filter((each) => each === label).length).toBeGreaterThan(8);

  const other = range(100, 300)
    .map((n) => `${n % 4}/${n}.png`)
    .find((name) => !index.names.includes(name));
  writeFileSync(join(folder, 'images', other), 'damaged');
  const again = await drawn(folder);
  expect([again.target.dataset, again.progress.filter((line) => line.startsWith('reading'))]).toEqual([
    target.dataset,
    [],
  ]);
  writeFileSync(join(folder, 'images', index.names[5]), await picture(pixelsOf(Number(index.labels[5]), 9999)));
  expect((await drawn(folder)).index.keys[5]).not.toBe(index.keys[5]);
  expect((await drawn(folder, ['data.maxSamples=all'])).prepared.data).toMatchObject({ samples: 399, unreadable: 1 });
});

test('most of a draw stays in it as data is added, whatever the seed', async () => {
  const before = await drawn(await project(await classFolders(4, 400)));
  const after = await drawn(await project(await classFolders(4, 440)), ['seed=7']);
  expect(after.index.names.filter((name) => before.index.names.includes(name)).length).toBeGreaterThan(55);
});

test('frames are read whole, since a draw would take them for independent samples', async () => {
  const frames = range(300).map(async (n) => {
    const scene = Math.floor(n / 10);
    const data = pixelsOf(scene % 4, scene).map((level, i) => (i === n % 10 ? level ^ 1 : level));
    return [`images/${scene % 4}/${scene}-${n % 10}.png`, await picture(data)];
  });
  const { prepared, said, index } = await drawn(await project(Object.fromEntries(await Promise.all(frames))));
  expect([prepared.data.samples, prepared.data.drawnFrom, new Set(index.clusters).size]).toEqual([300, undefined, 30]);
  expect(said).toContain('look like frames of one scene');
});

describe('a draw of twice the first part or more', () => {
  // Each picture is there twice, a level apart, and far from its copy.
  const bytes = (n) => pixelsOf(n % 4, n % 2200).map((level, i) => (i === 0 && n >= 2200 ? level ^ 1 : level));
  const arrays = (count, labelOf = (n) => n % 4) => ({
    'x_test.npy': npyFile('|u1', [count, 8, 8, 3], Buffer.concat(range(count).map(bytes))),
    'y_test.npy': npyFile('|u1', [count], Uint8Array.from(range(count), labelOf)),
  });
  async function begun() {
    const data = { test: 'x_test.npy', maxSamples: 4096 };
    const folder = projectWith({ ...classifier({ classes: 5 }), ...arrays(4400) }, { data });
    const engine = engineIn(folder);
    const request = await checkedRequest(await loadConfig({ config: join(folder, 'aeb.json') }), engine);
    const { prepared } = await prepareFirstPart(engine, request, () => {});
    const rest = async (files) => {
      for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
      return (await readRest(engine, { request, prepared }, () => {})).prepared;
    };
    return { prepared, rest, indexOf: ({ targets }) => engine.store.getJson<DatasetIndex>(targets[0].dataset) };
  }

  test('is read in two goes, and holds out no search sample of the first, even as data is added', async () => {
    const { prepared, rest, indexOf } = await begun();
    expect([prepared.data.samples, prepared.unread.samples]).toEqual([2048, 2048]);
    const whole = await rest(arrays(4500));
    expect([whole.data.samples, whole.data.drawnFrom, whole.unread]).toEqual([4096, 4500, undefined]);
    const [part, all] = [await indexOf(prepared), await indexOf(whole)];
    const inSplit = (index, isHeldOut) =>
      heldOutOf(index, 0).flatMap((each, i) => (each === isHeldOut ? [index.positions[i] % 2200] : []));
    const searched = new Set(inSplit(part, false));
    expect(new Set(all.clusters).size).toBeLessThan(2300);
    expect(inSplit(all, true).filter((picture) => searched.has(picture))).toEqual([]);
    expect(whole.data.heldOut / 4096).toBeCloseTo(0.5, 1);
  });

  test('is refused if its classes change between them', async () => {
    const { rest } = await begun();
    await expect(rest(arrays(4400, (n) => n % 5))).rejects.toThrow('classes of data.test have changed');
  });
});

test.each([
  [{}, 1000],
  [{ search: { confirmSamples: 2500 } }, 5300],
  [{ require: { maxFlipRate: 0.1 } }, 1000],
  [{ require: { minCleanAccuracy: 0.9 } }, Infinity],
  [{ require: { eachClass: { maxFlipRate: 0.1 } } }, Infinity],
  [{ harden: true }, Infinity],
  [{ data: { test: 'x', groups: ['site'] } }, Infinity],
])('with %j, a run on photos reads at most %d', (sections, size) => {
  expect(drawSize(configWith(sections), imageDomain.budget({ width: 224, height: 224 }))).toBe(size);
});
