import { expect, test } from 'vitest';
import { heldOutOf } from '../../../core/samples/target.js';
import { range } from '../../../core/util/arrays.js';
import type { DatasetIndex } from '../../../db/dataset.js';
import { encodePng } from '../../../domains/image/read/codec.js';
import { trainable } from '../../../engine/prepare/clusters.js';
import { classifier, pictures, pixelsOf } from '../../support/onnx-models.js';
import { expectRefusal } from '../../support/scratch-files.js';
import { classFolders, type Files, prepareWith } from '../support.js';

/** Each of the pictures `seeds` in several copies, all but the first with one pixel a level off. */
async function copiesOf(folder: string, seeds: number[], copies: number[]): Promise<Files> {
  const entries = seeds.flatMap((seed) =>
    copies.map(async (copy) => {
      const data = pixelsOf(seed % 4, seed).map((level, i) => (copy > 0 && i === copy ? level ^ 1 : level));
      return [`${folder}/${seed % 4}/${seed}-${copy}.png`, await encodePng({ width: 8, height: 8, channels: 3, data })];
    }),
  );
  return Object.fromEntries(await Promise.all(entries));
}

async function prepared(files: Files, data: object, more: object = {}) {
  const run = await prepareWith({ ...classifier(), ...files }, { data, ...more });
  const indexOf = (hash: string): Promise<DatasetIndex> => run.engine.store.getJson(hash);
  return { ...run, indexOf, index: await indexOf(run.target.dataset) };
}

const manifest = (samples: number[], patientOf: (n: number) => string): string =>
  ['path,label,patient', ...samples.map((n) => `images/${n % 4}/${n}.png,${n % 4},${patientOf(n)}`)].join('\n');

test('near copies are one cluster and share a split, and the user is told', async () => {
  const files = await copiesOf('images', range(12), range(6));
  const { index, said, prepared: run } = await prepared(files, { test: 'images' });
  const pictureOf = (name: string): string => name.replace(/-\d+\.png$/, '');
  expect(new Set(index.clusters).size).toBe(12);
  expect(new Set(index.names.map((name, i) => `${pictureOf(name)} ${index.clusters?.[i]}`)).size).toBe(12);
  expect(run.data.heldOut).toBe(heldOutOf(index, 0).filter(Boolean).length);
  expect(run.data.heldOut % 6).toBe(0);
  expect(said).toContain('The 72 samples are 12 clusters once copies and near copies are joined');
  expect((await prepared(files, { test: 'images', cluster: false })).index.clusters).toBeUndefined();
});

test('a column names the clusters, becomes no group, and keeps its patients out of training', async () => {
  const patientOf = (n: number): string => `p${n >> 2}`;
  const lists = { 'test.csv': manifest(range(42), patientOf), 'train.csv': manifest(range(18, 42), patientOf) };
  const run = await prepared(
    { ...(await classFolders(4, 60)), ...lists },
    { test: 'test.csv', train: 'train.csv', cluster: 'patient' },
    { harden: true },
  );
  expect(run.index.groups).toBeUndefined();
  expect(run.said).toContain('The 42 samples are 11 clusters by "patient"');
  expect(trainable(await run.indexOf(run.prepared.trainDataset as string), run.index.keys)).toEqual(range(16, 2));
});

test('near copies of test samples are not trained on', async () => {
  const files = { ...(await copiesOf('test', range(20), [0])), ...(await copiesOf('train', range(12, 15), [1])) };
  const { prepared: run, said } = await prepared(files, { test: 'test', train: 'train' }, { harden: true });
  expect(run.data.train).toBe(7);
  expect(said).toContain('5 training samples are also in data.test or in one of its clusters');
});

test('a column that the data lacks, and a single cluster, are refused by name', async () => {
  const files = { ...(await classFolders(4, 20)), ...pictures(), 'one.csv': manifest(range(20), () => 'p') };
  await expectRefusal(prepared(files, { test: 'x_test.npy', cluster: 'video' }), /data\.cluster names video/);
  await expectRefusal(prepared(files, { test: 'one.csv', cluster: 'video' }), /video.*data\.cluster/s);
  await expectRefusal(prepared(files, { test: 'one.csv', cluster: 'patient' }), /20 samples .* in only 1 cluster/);
});

test("a missing group is not blamed on the cluster, though its name holds the cluster's", async () => {
  const files = { ...(await classFolders(4, 20)), 'one.csv': manifest(range(20), String) };
  const data = { test: 'one.csv', cluster: 'patient', groups: ['patient_age'] };
  await expectRefusal(prepared(files, data), /patient_age.*data\.groups/s);
});
