import { existsSync, readdirSync, readFileSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { AebClient } from '../../../client/client.js';
import { deleteRuns } from '../../../client/storage/delete-runs.js';
import { collectGarbage } from '../../../client/storage/gc.js';
import { DatasetWriter } from '../../../db/dataset.js';
import { GarbageFinder } from '../../../db/garbage.js';
import { kinds } from '../../../db/kinds.js';
import { StoredResults } from '../../../db/results.js';
import { getRun } from '../../../db/runs.js';
import { recordOriginal, saveSchedule } from '../../../db/schedules.js';
import { schedules } from '../../../db/schema.js';
import { collect, expectRefusal } from '../../support/scratch-files.js';
import { DEMO, QUICK, useHome } from '../../support/stack.js';

// The tests share one stack, and each goes on from what the one before left. Each generation is a child workflow.
const { env, aeb, json } = useHome({ AEB_STRETCH_SECONDS: '0' });
const client = new AebClient({ env });
const { backend } = client;
afterAll(() => client.close());

const artifacts = join(env.AEB_HOME, 'artifacts');
const files = () =>
  readdirSync(artifacts, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile() && entry.name !== 'format.json' && !entry.parentPath.endsWith('ties'))
    .map(({ parentPath, name }) => join(parentPath, name))
    .sort();
const age = () => files().map((file) => utimesSync(file, new Date(2000, 0), new Date(2000, 0)));
const start = (id, ...set) => client.start({ id, models: [DEMO.model], data: DEMO.test, set: [...QUICK, ...set] });
const workflows = async () =>
  (await collect((await backend.services()).temporal.workflow.list())).map(({ workflowId }) => workflowId);

async function dataset(name: string) {
  const writer = new DatasetWriter(await backend.store());
  await writer.add({ bytes: Buffer.from(name), key: 1, position: 0, name, label: '0' });
  return { index: await writer.finish(), chunk: writer.index.chunks[0].hash };
}

test('a run ends alike while garbage is collected all the time', async () => {
  const calm = await (await start('a')).wait();
  await deleteRuns(backend, ['a']);
  await collectGarbage(backend, { graceMinutes: 0 });
  expect(files()).toEqual([]);

  let isOver = false;
  const busy = start('a')
    .then((run) => run.wait())
    .finally(() => {
      isOver = true;
    });
  while (!isOver) await collectGarbage(backend);
  expect(await busy).toMatchObject({ status: 'completed', digest: calm.digest });
});

test('deleting takes the history of that run alone, and what another run shares stays', async () => {
  const other = await (await start('A')).wait();
  await expect.poll(workflows, { timeout: 60_000 }).toContain('A');
  expect((await aeb(['delete', 'a', 'unknown'])).code).toBe(2);
  expect(await json(['delete', 'a'])).toEqual({ deleted: ['a'] });
  await expect
    .poll(async () => [...new Set((await workflows()).map((id) => id.split('/')[0]))], { timeout: 100_000 })
    .toEqual(['A']);
  expect(await workflows()).toContain('A/round-1/generation-1');
  age();
  expect((await json(['gc'])).bytes).toBe(0);
  expect(readFileSync(other.models[0].file)).toEqual(readFileSync(DEMO.model));
  expect(await client.run('A').result()).toEqual(other);
});

test('an open run cannot be deleted, and keeps its work and whatever was stored or recalled since it began', async () => {
  const store = await backend.store();
  const [recalled, forgotten] = [await dataset('recalled'), await dataset('forgotten')];
  const leftovers = [join(await store.workFolder('gone', 'round'), 'checkpoint'), join(artifacts, 'tmp', 'abandoned')];
  for (const file of leftovers) writeFileSync(file, 'x');
  age();
  const run = await start('open', 'search.generations=100000');
  await run.pause();
  await expectRefusal(deleteRuns(backend, ['A', 'open']), /is paused.*aeb cancel open/);
  await store.touch(recalled.index);
  const ingesting = await dataset('ingesting');
  const inUse = [join(await store.workFolder('open', 'round'), 'checkpoint'), join(artifacts, 'tmp', 'being written')];
  for (const file of inUse) writeFileSync(file, 'x');

  const planned = await json(['gc', '--dry-run']);
  expect(leftovers.map(existsSync)).toEqual([true, true]);
  expect(await store.holds(forgotten.chunk)).toBe(true);
  expect((await collectGarbage(backend, { graceMinutes: 0 })).freed).toEqual(planned.freed);
  expect([...leftovers, ...inUse].map(existsSync)).toEqual([false, false, true, true]);
  expect(await Promise.all([recalled, ingesting, forgotten].map(({ chunk }) => store.holds(chunk)))).toEqual([
    true,
    true,
    false,
  ]);

  await run.cancel();
  await (await backend.services()).temporal.workflow
    .getHandle('open')
    .result()
    .catch(() => {});
  writeFileSync(join(await store.workFolder('open', 'round'), 'checkpoint'), 'x');
  await collectGarbage(backend);
  expect(existsSync(inUse[0]), 'a retry needs its checkpoints').toBe(true);
  expect(await store.holds(ingesting.chunk)).toBe(false);
  await deleteRuns(backend, ['open']);
  expect(existsSync(inUse[0])).toBe(false);
});

test('a model that was just stored stays, also if that happens in mid-collection', async () => {
  const store = await backend.store();
  const hash = await store.put('the model of a run being started');
  expect((await collectGarbage(backend)).recent.count).toBe(1);
  age();
  const finder = new GarbageFinder((await backend.services()).db, store, 60_000);
  const { garbage } = await finder.scan();
  expect(garbage.map((entry) => entry.hash)).toEqual([hash]);
  await store.put('the model of a run being started');
  expect(await finder.sweep(garbage)).toEqual([]);
});

test("a schedule's champion outlives its run, and with nothing left the store is empty", async () => {
  const { db } = await backend.services();
  const store = await backend.store();
  const { request } = await getRun(db, 'A');
  const [target] = (await new StoredResults(db, 'A').need(kinds.prepared)).targets;
  const model = { main: 'champion.onnx', files: { 'champion.onnx': await store.put('a champion') } };
  const file = await store.modelPath(model);
  await saveSchedule(db, { name: 'nightly', request, cron: '0 2 * * *', timezone: 'UTC' });
  await recordOriginal(db, { schedule: 'nightly', runId: 'A', target: { ...target, model }, cleanDrop: 0, reason: '' });
  await deleteRuns(backend, ['A']);
  age();
  expect((await collectGarbage(backend)).freed.artifacts.count).toBeGreaterThan(0);
  expect(readFileSync(file, 'utf8')).toBe('a champion');
  expect(readFileSync(await store.modelPath(target.model))).toEqual(readFileSync(DEMO.model));
  expect(await (await (await backend.engine()).datasets.open(target)).read([0])).toHaveLength(1);

  await db.delete(schedules);
  expect((await aeb(['gc'])).stdout).toMatch(/^Freed [\d.]+ MB/);
  expect(files()).toEqual([]);
});
