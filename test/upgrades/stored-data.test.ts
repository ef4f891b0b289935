import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { agentResultSchema } from '../../agents/result.js';
import { AebClient, replay, writeReport } from '../../client/index.js';
import { inspectStack, startStack } from '../../client/stack/index.js';
import { readEarlierReplay } from '../../collections/replay/result.js';
import { resultSchema } from '../../core/result/schema.js';
import { ArtifactStore } from '../../db/artifacts.js';
import { openDatabase } from '../../db/database.js';
import { Dataset } from '../../db/dataset.js';
import { runs, schedules } from '../../db/schema.js';
import { subsetFrom } from '../../pool/compression/subset-file.js';
import { reviseRunConfig } from '../../worker/run-kinds.js';
import { expectRefusal, folderWith } from '../support/scratch-files.js';
import { useHome } from '../support/stack.js';
import { type Expected, essentialsOf, fileOf, postgresTool, SETS, unpack } from './fixture-sets.js';

const home = useHome();
const { env } = home;
const artifacts = join(env.AEB_HOME, 'artifacts');
const EMPTY = 'drop schema if exists aeb, aeb_migrations cascade';
const flipRates = ({ challenges }) => challenges.map(({ id, flipRate }) => ({ id, flipRate }));

test('there is a recorded set', () => expect(SETS).not.toEqual([]));

describe.each(SETS)('what %s left behind, restored into a new home', (set) => {
  const expected: Expected = JSON.parse(readFileSync(fileOf(set, 'expected.json'), 'utf8'));
  const client = new AebClient({ env });
  const model = fileOf(set, 'model.onnx');

  beforeAll(async () => {
    const { databaseUrl } = await startStack({ env, worker: false });
    const restore = ['--single-transaction', '--set=ON_ERROR_STOP=1', '--command', EMPTY, '--file=-', databaseUrl];
    postgresTool('psql', restore, gunzipSync(readFileSync(fileOf(set, 'database.sql.gz'))));
    unpack(set, 'artifacts.zip', artifacts);
  });
  afterAll(async () => {
    await client.close();
    await home.json(['down']);
    rmSync(env.AEB_HOME, { recursive: true });
  });

  test.each(Object.keys(expected.runs).filter((id) => id !== 'open'))('the run %s has its result', async (id) => {
    const schema = id === 'agents' ? agentResultSchema : resultSchema;
    expect(essentialsOf(schema.parse(await client.run(id).result()))).toEqual(expected.runs[id]);
    expect(await client.run(id).repair()).toEqual({ mended: [], lost: [] });
  });

  test.each(['race', 'table', 'agents'].filter((id) => id in expected.runs))(
    'the run %s is reported and exported',
    async (id) => {
      const out = folderWith({});
      const { html } = await writeReport(client.run(id), { out });
      expect(readFileSync(html, 'utf8')).toContain(expected.runs[id].digest.slice(0, 8));
      expect((await client.run(id).export(join(out, 'collection'))).challenges).toBe(
        expected.runs[id].challenges.length,
      );
    },
  );

  test('the config of each run and schedule can be revised', async () => {
    const { db } = await client.backend.services();
    const rows = [...(await db.select().from(runs)), ...(await db.select().from(schedules))];
    expect(rows.filter(({ request }) => request.config.harden?.batchSize).length).toBeGreaterThan(1);
    for (const { request } of rows) expect(reviseRunConfig(request.config, {}).harden).toEqual(request.config.harden);
  });

  test('the run that was open goes on from its last generation', async () => {
    const run = client.run('open');
    const before = await run.result();
    expect(before).toMatchObject({
      digest: expected.runs.open.digest,
      error: { message: expect.stringContaining('aeb retry') },
    });
    await run.retry();
    const after = await run.wait();
    expect(after).toMatchObject({ status: 'completed', generations: before.generations + 2 });
    expect(after.history.slice(0, -2)).toEqual(before.history);
  });

  test("the schedule's champion and the pool are there, and the subset estimates", async () => {
    expect((await client.schedules.get('nightly')).champion.version).toBe(expected.champion);
    expect((await client.pool.rank()).ranking.map(({ model }) => model).sort()).toEqual(expected.ranking.toSorted());
    expect((await client.pool.estimate(fileOf(set, 'subset.json'))).estimates).toHaveLength(expected.ranking.length);
  });

  test('the collection replays to the flip rates of its run, against the replay of that time', async () => {
    const collection = unpack(set, 'collection.zip', folderWith({}));
    const replayed = await replay({ collection, model, baseline: fileOf(set, 'replay.json') });
    expect(flipRates(replayed)).toEqual(expected.runs.race.challenges);
    expect(replayed).toMatchObject({ passed: true, baseline: { paired: true } });
  });

  test('once a later release has migrated the database, it is refused', async () => {
    const { db, stack } = await client.backend.services();
    await db.execute(`insert into aeb_migrations.__drizzle_migrations (hash, created_at) values ('later', 9e15)`);
    await expectRefusal(
      openDatabase(stack.databaseUrl),
      /^The database has format version \d+, and this aeb reads up to/,
    );
  });
});

describe('a later format is refused by name:', () => {
  const LATER = '{"formatVersion": 99}';
  const refusal = (what: string): RegExp =>
    new RegExp(`${what}.* has format version 99, and this aeb reads up to \\d+\\. Upgrade`);

  test.each([
    ['stack.json', (folder) => inspectStack({ env: { AEB_HOME: folder } })],
    ['collection.json', (collection) => replay({ collection, model: fileOf(SETS[0], 'model.onnx') })],
    ['replay.json', (folder) => readEarlierReplay(join(folder, 'replay.json'))],
    ['subset.json', (folder) => subsetFrom(join(folder, 'subset.json'))],
  ])('%s', (name, open) => expectRefusal(open(folderWith({ [name]: LATER })), refusal(name)));

  test('a stored data set', async () => {
    const store = new ArtifactStore(folderWith({}));
    await expectRefusal(Dataset.open(store, await store.put(LATER)), refusal('data set'));
  });

  test('the artifact store, which states its version', async () => {
    const store = new ArtifactStore(folderWith({}));
    await store.stateFormat();
    expect(await store.checkFormat()).toBe(true);
    writeFileSync(join(store.folder, 'format.json'), LATER);
    const client = new AebClient({ env: { ...env, AEB_ARTIFACTS: store.folder } });
    await expectRefusal(client.backend.store(), refusal('The artifact store'));
  });
});
