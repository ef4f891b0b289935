import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { zipSync } from 'fflate';
import { expect, test } from 'vitest';
import { range } from '../../core/util/arrays.js';
import { classifier, colourOf, pictures } from '../support/onnx-models.js';
import { expectRefusal } from '../support/scratch-files.js';
import { baselineOf, classFolders, cleanAccuracy, prepareIn, prepareWith, projectWith } from './support.js';

const damaged = (count: number) => Object.fromEntries(range(count).map((n) => [`images/0/bad-${n}.png`, 'no picture']));

test('folders 0 to 11 map by number, and the run says so', async () => {
  const run = await prepareWith(
    { ...classifier({ classes: 12 }), ...(await classFolders(12, 72)) },
    { data: 'images' },
  );
  expect(run.said).toMatch(/by number.*labelOrder: text.*10 → 10/);
  expect(await cleanAccuracy(run)).toBe(1);
});

test('folders 0 to 11 map in text order for a model trained that way', async () => {
  const inTextOrder = range(12).map(String).sort();
  const model = classifier({ classes: 12, colour: (output) => colourOf(Number(inTextOrder[output])) });
  const run = await prepareWith(
    { ...model, ...(await classFolders(12, 72)) },
    { data: { test: 'images', labelOrder: 'text' } },
  );
  expect(run.said).toContain('10 → 2');
  expect(await cleanAccuracy(run)).toBe(1);
});

test('unreadable files are skipped and listed', async () => {
  const run = await prepareWith({ ...classifier(), ...(await classFolders(4, 40)), ...damaged(2) }, { data: 'images' });
  expect(run.prepared.data).toMatchObject({ samples: 40, unreadable: 2 });
  expect(run.notes).toContainEqual({
    level: 'warning',
    text: expect.stringMatching(/Skipped 2 .*bad-0\.png.*bad-1\.png/),
  });
  expect(await cleanAccuracy(run)).toBe(1);
});

test('too many unreadable files stop the run, unless the limit is raised', async () => {
  const folder = projectWith({ ...classifier(), ...(await classFolders(4, 40)), ...damaged(10) }, { data: 'images' });
  await expectRefusal(prepareIn(folder), /10 of the 50 samples.*bad-0\.png.*data\.maxUnreadable/);
  expect((await prepareIn(folder, undefined, ['data.maxUnreadable=25%'])).prepared.data.unreadable).toBe(10);
  await expectRefusal(prepareIn(folder), /10 of the 50 samples/);
});

test('data with nothing readable, or too little to split, is refused', async () => {
  await expectRefusal(prepareWith({ ...classifier(), ...damaged(3) }, { data: 'images' }), /no readable sample.*bad-0/);
  await expectRefusal(prepareWith({ ...classifier(), ...pictures({ numbers: [1] }) }), /split empty\. Pass more/);
});

test('duplicates share a split, and no sample moves when data is added or the model changes', async () => {
  const splitsOf = async (numbers: number[], side: number): Promise<boolean[]> => {
    const { engine, target, prepared } = await prepareWith({ ...classifier({ side }), ...pictures({ numbers }) });
    const { heldOut } = await baselineOf(engine, target);
    expect(prepared.data.heldOut).toBe(heldOut.filter(Boolean).length);
    return heldOut;
  };
  const first = await splitsOf(range(40), 8);
  const grown = await splitsOf([...range(20, 100), ...range(40), ...range(40)], 12);
  expect(new Set(first).size).toBe(2);
  expect(grown.slice(20)).toEqual([...first, ...first]);
});

test('training samples that are also test samples are left out', async () => {
  const withTrain = (numbers: number[]) =>
    prepareWith(
      { ...classifier(), ...pictures(), ...pictures({ numbers, split: 'train' }) },
      { data: { test: 'x_test.npy', train: 'x_train.npy' }, harden: true, evaluation: { corruptions: false } },
    );
  const { prepared, said } = await withTrain(range(40, 70));
  expect(prepared.data.train).toBe(30);
  expect(said).toContain('10 training samples are also in data.test');
  await expectRefusal(withTrain(range(40)), /Every sample of data\.train is also in data\.test/);
});

test('a second run reuses the ingest until a file changes', async () => {
  const folder = projectWith({ ...classifier(), ...pictures({ numbers: range(300) }) });
  const [first, second] = [await prepareIn(folder), await prepareIn(folder)];
  expect(first.progress.join()).toMatch(/reading samples \(\d+\)/);
  expect(second.progress.join()).not.toMatch(/reading samples \(/);
  expect(second.target).toEqual(first.target);

  for (const [name, content] of Object.entries(pictures({ numbers: range(300, 1) })))
    writeFileSync(join(folder, name), content);
  expect((await prepareIn(folder)).prepared.data.sha256).not.toBe(first.prepared.data.sha256);
});

test('one .npz with both splits serves as data.test and as data.train', async () => {
  const arrays = zipSync({ ...pictures(), ...pictures({ numbers: range(24, 100), split: 'train' }) });
  const { prepared } = await prepareWith(
    { ...classifier(), 'all.npz': arrays },
    { data: { test: 'all.npz', train: 'all.npz' }, harden: true, evaluation: { corruptions: false } },
  );
  expect(prepared.data).toMatchObject({ samples: 80, train: 24 });
});
