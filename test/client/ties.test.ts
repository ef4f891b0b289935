import { existsSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { sql } from 'drizzle-orm';
import { afterAll, describe, expect, onTestFinished, test } from 'vitest';
import { AebClient } from '../../client/client.js';
import { inspectStack } from '../../client/stack/index.js';
import { deleteRuns } from '../../client/storage/delete-runs.js';
import { collectGarbage } from '../../client/storage/gc.js';
import { waitingFor } from '../../client/waiting.js';
import { getRun, insertRun, setStatus } from '../../db/runs.js';
import { until } from '../scenarios/faults.js';
import { expectRefusal, folderWith } from '../support/scratch-files.js';
import { DEMO, QUICK, useHome } from '../support/stack.js';

const { env } = useHome();
const client = new AebClient({ env });
afterAll(() => client.close());
const NOW = { graceMinutes: 0 };
const run = client.run('healthy');
const rowOf = async (id: string) => getRun((await client.backend.services()).db, id);

function clientWith(variables: NodeJS.ProcessEnv): AebClient {
  const other = new AebClient({ env: { ...env, ...variables } });
  onTestFinished(() => other.close());
  return other;
}

async function newDatabase(name: string): Promise<string> {
  const { db, stack } = await client.backend.services();
  await db.execute(sql.raw(`create database ${name}`));
  return stack.databaseUrl.replace(/postgres$/, name);
}

describe('an open run', () => {
  test('shows no rate once it is paused, and refuses an update that names a file', async () => {
    await client.start({
      id: run.id,
      models: [DEMO.model],
      data: DEMO.test,
      set: [...QUICK, 'search.generations=99999'],
    });
    await until(async () => (await run.status()).progress.queriesPerSecond);
    const { progress } = await run.pause();
    expect(progress.phase).toBe('search');
    expect([progress.queriesPerSecond, progress.secondsLeft]).toEqual([undefined, undefined]);

    const workflow = (await client.backend.services()).temporal.workflow.getHandle(run.id);
    const [loaded] = (await rowOf(run.id)).request.models;
    for (const change of [{}, { loaded }]) {
      const args = [{ kind: 'target', model: { path: DEMO.model }, ...change }];
      const error = await workflow.executeUpdate('change', { args }).catch((thrown) => thrown);
      expect(error.cause.cause.message).toMatch(/reads no file that only an update names/);
    }
  });

  test('is left as it is, with its worker, by a client of another Temporal', async () => {
    const { temporal, stack } = await client.backend.services();
    await temporal.workflowService.registerNamespace({
      namespace: 'other',
      workflowExecutionRetentionPeriod: { seconds: 86_400 as never },
    });
    // A home of its own, since an address that names a home's own Temporal stands for its default namespace.
    const stranger = clientWith({
      AEB_HOME: folderWith({}),
      AEB_ARTIFACTS: join(env.AEB_HOME, 'artifacts'),
      AEB_LOCAL_WORKER: 'false',
      DATABASE_URL: stack.databaseUrl,
      TEMPORAL_ADDRESS: stack.temporalAddress,
      TEMPORAL_NAMESPACE: 'other',
    });
    const before = await rowOf(run.id);
    const seen = stranger.run(run.id);
    expect(await seen.status()).toMatchObject({
      status: 'paused',
      otherTemporal: expect.stringContaining('"default"'),
    });
    expect(await stranger.list()).toMatchObject([{ status: 'paused' }]);
    for (const act of [() => seen.retry(), () => seen.cancel(), () => deleteRuns(stranger.backend, [run.id])])
      await expectRefusal(act(), /is paused in the Temporal at .*TEMPORAL_ADDRESS/);
    expect(await rowOf(run.id)).toEqual(before);
  });

  test('keeps its artifacts and its worker when gc is given another database', async () => {
    const store = await client.backend.store();
    const [hashes, { services }] = [await store.hashes(), await inspectStack({ env })];
    const stranger = clientWith({ DATABASE_URL: await newDatabase('empty') });
    await expectRefusal(collectGarbage(stranger.backend, NOW), /belongs to another database/);
    await expectRefusal(collectGarbage(stranger.backend, { ...NOW, unclaimed: true }), /belongs to another database/);
    expect(await store.hashes()).toEqual(hashes);
    expect((await inspectStack({ env })).services.worker).toEqual(services.worker);
  });

  test('shows no rate, but its silence, when it has finished nothing for long', async () => {
    const { db } = await client.backend.services();
    await db.execute(sql`update aeb.runs set status = 'running', progress_at = now() - interval '7 minutes'`);
    const { progress, quietSeconds } = await run.status();
    expect(quietSeconds).toBeGreaterThanOrEqual(420);
    expect([progress.queriesPerSecond, progress.secondsLeft]).toEqual([undefined, undefined]);
  });

  test('waits for its turn, and asks for no other worker, while one serves the training queue', async () => {
    const services = await client.backend.services();
    const training = { state: 1, activityType: { name: 'train' }, scheduledTime: { seconds: Date.now() / 1000 - 60 } };
    const lookup = { run: await rowOf(run.id), workflow: { raw: { pendingActivities: [training] } } as never };
    expect(await waitingFor(services, lookup, 60)).toMatch(/^its turn on a training worker/);
    expect(await waitingFor(services, lookup, 0.5), 'between two trainings of its own').toBeNull();
  });

  test('shows as failed everywhere once it is terminated, though nothing is written', async () => {
    await (await client.backend.services()).temporal.workflow.getHandle(run.id).terminate();
    const before = await rowOf(run.id);
    const shown = [await run.status(), await run.result(), ...(await client.list())];
    expect(shown.map(({ status }) => status)).toEqual(['failed', 'failed', 'failed']);
    expect(await rowOf(run.id)).toEqual(before);
  });
});

describe('a store from before there were ties', () => {
  const backendOf = async (name: string, AEB_ARTIFACTS: string) =>
    clientWith({ AEB_ARTIFACTS, AEB_LOCAL_WORKER: 'false', DATABASE_URL: await newDatabase(name) }).backend;

  async function addRun(backend: AebClient['backend'], id: string, hash: string): Promise<void> {
    const { db } = await backend.services();
    const models = [{ name: id, stored: { main: 'model.onnx', files: { 'model.onnx': hash } } }];
    await insertRun(db, id, { ...(await rowOf(run.id)).request, models });
    await setStatus(db, id, 'completed');
  }

  async function oldStore(name: string) {
    const folder = folderWith({});
    const [owner, foreign] = [await backendOf(`${name}_owner`, folder), await backendOf(`${name}_foreign`, folder)];
    const store = await owner.store();
    const [model, orphan] = [await store.put('a model'), await store.put('an orphan')];
    await addRun(owner, 'old', model);
    rmSync(join(folder, 'ties'), { recursive: true });
    return { folder, owner, foreign, store, model, orphan };
  }

  test('is neither claimed nor swept by an empty database, and its owner frees what it has referred to', async () => {
    const { folder, owner, foreign, store, orphan } = await oldStore('first');
    await expectRefusal(collectGarbage(foreign, NOW), /refers to nothing in the artifact store/);
    await collectGarbage(owner, { ...NOW, dryRun: true });
    expect(existsSync(join(folder, 'ties'))).toBe(false);
    await deleteRuns(owner, ['old']);
    expect((await collectGarbage(owner, NOW)).unclaimed.count).toBe(1);
    expect(await store.hashes()).toEqual([orphan]);
    await collectGarbage(owner, { ...NOW, unclaimed: true });
    expect(await store.hashes()).toEqual([]);
  });

  test('loses nothing to a foreign database that starts and deletes a run of the same model', async () => {
    const { folder, owner, foreign, store, model, orphan } = await oldStore('second');
    const checkpoint = join(await store.workFolder('old', 'round'), 'checkpoint');
    writeFileSync(checkpoint, 'x');
    await (await foreign.store()).put('a model');
    await foreign.servicesForWork();
    await addRun(foreign, 'new', model);
    await deleteRuns(foreign, ['new']);
    await collectGarbage(foreign, NOW);
    await expectRefusal(collectGarbage(foreign, { ...NOW, unclaimed: true }), /those of another/);
    expect((await store.hashes()).sort()).toEqual([model, orphan].sort());
    expect(existsSync(checkpoint)).toBe(true);

    await owner.servicesForWork();
    expect(readdirSync(join(folder, 'ties'))).toHaveLength(3);
    for (const backend of [owner, foreign]) await expectRefusal(collectGarbage(backend, NOW), /is shared with another/);
  });
});

test("a work folder's name cannot lead out of the store", async () => {
  const store = await client.backend.store();
  await expectRefusal(store.removeWork('any', '../../blobs'), /cannot name/);
  await expectRefusal(store.workFolder('any', '../../../elsewhere'), /cannot name/);
});
