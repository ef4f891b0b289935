// `npm run record-fixtures`: adds what this build leaves behind as a new set under test/fixtures/upgrades.
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { homedir, hostname, tmpdir, userInfo } from 'node:os';
import { join, relative } from 'node:path';
import { gzipSync } from 'node:zlib';
import { zipSync } from 'fflate';
import { AebClient, replay, stopStack } from '../../client/index.js';
import { neutralEnv } from '../../drill/environment.js';
import { filesUnder } from '../../drill/home.js';
import { packagePath, VERSION } from '../../system/package.js';
import { startTemporal } from '../support/temporal.js';
import { type Expected, essentialsOf, fileOf, postgresTool, SETS, SETS_FOLDER } from './fixture-sets.js';
import { historyFiles } from './histories.js';
import { runInShards, runUnsharded, writeInputs } from './recorded-runs.js';

/** Short enough that runs and searches continue as new. */
const LONG_HISTORY = 40;

const server = await startTemporal(LONG_HISTORY);
const folder = realpathSync(mkdtempSync(join(tmpdir(), 'aeb-record-')));
const env = { ...neutralEnv(), AEB_HOME: join(folder, 'home'), AEB_PROCESSES: '1', TEMPORAL_ADDRESS: server.address };

/** The text with the recording's folder and machine renamed. It refuses one that still tells of this machine. */
function neutral(text: string): string {
  const renamed = text.replaceAll(folder, '/fixture').replaceAll(` on ${hostname()} (`, ' on recorder (');
  const paths = [packagePath(), tmpdir(), homedir()].filter((path) => renamed.includes(`${path}/`));
  // Bytes and base64 spell a short name by chance, so a name counts between the marks that text puts around it.
  const words = renamed.includes('\0') ? [] : renamed.split(/[\s"'@:()]/);
  const told = [...paths, ...[hostname(), userInfo().username].filter((name) => words.includes(name))];
  if (told.length === 0) return renamed;
  const at = renamed.indexOf(told[0]);
  throw new Error(`A fixture would hold "${told[0]}": ${renamed.slice(Math.max(0, at - 100), at + 100)}`);
}

const json = (value: unknown): string => neutral(`${JSON.stringify(value, null, 1)}\n`);

function zipOf(files: Record<string, string | Buffer>): Uint8Array {
  return zipSync(Object.fromEntries(Object.entries(files).map(([name, content]) => [name, Buffer.from(content)])), {
    level: 9,
  });
}

/** Files are checked and not rewritten, since artifacts are known by their hashes. */
function zipOfFolder(from: string, wanted = /./): Uint8Array {
  const names = filesUnder(from)
    .map((file) => relative(from, file))
    .filter((name) => wanted.test(name));
  const files = names.map((name): [string, Buffer] => [name, readFileSync(join(from, name))]);
  for (const [name, content] of files) {
    if (neutral(content.toString('latin1')) !== content.toString('latin1')) throw new Error(`${name} holds a path.`);
  }
  return zipOf(Object.fromEntries(files));
}

async function filesOfSet(client: AebClient): Promise<Record<string, string | Uint8Array>> {
  const { db, temporal, stack } = await client.backend.services();
  const [collection, model] = [join(folder, 'collection'), join(folder, 'model.onnx')];
  const subset = await client.pool.compress({ size: 4 });
  await client.run('race').export(collection);
  // So that they lie in the past by any clock that opens them.
  await db.execute(`update aeb.runs set active_at = '2020-01-01'`);
  const runs = (await client.list()).map(async ({ runId }) => [runId, essentialsOf(await client.run(runId).result())]);
  const expected: Expected = {
    runs: Object.fromEntries(await Promise.all(runs)),
    champion: (await client.schedules.get('nightly')).champion.version,
    ranking: (await client.pool.rank()).ranking.map(({ model }) => model),
  };
  const dump = postgresTool('pg_dump', ['--no-owner', '--schema=aeb', '--schema=aeb_migrations', stack.databaseUrl]);
  return {
    'expected.json': json(expected),
    'subset.json': json(subset),
    'replay.json': json(await replay({ collection, model })),
    'model.onnx': readFileSync(model),
    'collection.zip': zipOfFolder(collection),
    'database.sql.gz': gzipSync(neutral(dump), { level: 9 }),
    'artifacts.zip': zipOfFolder(join(env.AEB_HOME, 'artifacts'), /^(blobs\/|format\.json$)/),
    'histories.zip': zipOf(await historyFiles(temporal, neutral)),
  };
}

const unsharded = new AebClient({ env, log: console.error });
const sharding = new AebClient({ env: { ...env, AEB_STRETCH_SECONDS: '0' } });
try {
  writeInputs(folder);
  await runUnsharded(unsharded, folder);
  await runInShards(sharding, folder);
  const files = await filesOfSet(sharding);
  const set = `${String(Number.parseInt(SETS.at(-1) ?? '0', 10) + 1).padStart(3, '0')}-v${VERSION}`;
  mkdirSync(SETS_FOLDER, { recursive: true });
  // Not recursive, so that it fails on a set that is there.
  mkdirSync(fileOf(set, ''));
  for (const [name, content] of Object.entries(files)) writeFileSync(fileOf(set, name), content);
  console.log(`Recorded ${relative(process.cwd(), fileOf(set, ''))}. Commit it, and never change it.`);
} finally {
  await Promise.all([unsharded.close(), sharding.close()]);
  await stopStack({ env });
  await server.stop();
  rmSync(folder, { recursive: true, force: true });
}
