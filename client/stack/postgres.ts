import type { SpawnOptions } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { chmodSync, chownSync, existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { UserError } from '../../core/util/errors.js';
import { sha256 } from '../../core/util/hash.js';
import { isRoot } from '../../system/folders.js';
import { provideEnvironment } from '../../system/programs/environment.js';
import { lastLines, runProgram } from '../../system/programs/run.js';
import { logPath } from './logs.js';
import { choosePort, LOOPBACK } from './ports.js';
import { findProcesses, isAlive, startDetached, stopProcess } from './processes.js';
import { awaitServer } from './server.js';
import type { Context, State } from './state.js';

/** One major version, since a data folder opens only under the one that made it. */
export const POSTGRES_PACKAGES = ['postgresql>=18,<19'];

const NOBODY = 65534;

const pathIn = (state: State, ...parts: string[]): string => join(state.home, 'postgres', ...parts);

/** Postgres shows this in the title of each of its processes. */
const clusterName = (state: State): string => `aeb-${sha256(state.home).slice(0, 16)}`;

/** Null before the first start. */
export function localDatabaseUrl(state: State): string | null {
  const file = pathIn(state, 'password');
  if (!existsSync(file)) return null;
  return `postgres://aeb:${readFileSync(file, 'utf8').trim()}@${LOOPBACK}:${state.ports.postgres}/postgres`;
}

function acceptsConnections(state: State): boolean {
  try {
    const lines = readFileSync(pathIn(state, 'data', 'postmaster.pid'), 'utf8').split('\n');
    return lines[7]?.trim() === 'ready';
  } catch {
    return false;
  }
}

export function postgresIsUp(state: State): boolean {
  return state.postgres?.ready === true && isAlive(state.postgres) && acceptsConnections(state);
}

export async function stopPostgres(state: State): Promise<boolean> {
  const wasRunning = await stopProcess(state.postgres, 'SIGINT');
  // A busy backend outlives a killed server, and its shared memory keeps a new one from starting.
  const name = clusterName(state);
  const orphans = findProcesses(new RegExp(`^postgres: ${name}: |/bin/postgres -c cluster_name=${name} `));
  await Promise.all(orphans.map((orphan) => stopProcess(orphan, 'SIGQUIT')));
  return wasRunning;
}

/** Postgres refuses to run as root. */
function runIn(cwd: string): SpawnOptions {
  return { cwd, env: { PATH: '/usr/bin:/bin', LC_ALL: 'C' }, ...(isRoot() ? { uid: NOBODY, gid: NOBODY } : {}) };
}

function handOver(path: string): void {
  if (isRoot()) chownSync(path, NOBODY, NOBODY);
}

async function canReach(path: string, cwd: string): Promise<boolean> {
  return (await runProgram('/bin/sh', ['-c', 'test -x "$0"', path], runIn(cwd))).ok;
}

/**
 * The name by which Postgres, started in `folder`, can open it. A child enters its working folder before it becomes
 * `nobody`, so Linux's link to that folder works under a private parent, and no permission has to be loosened.
 */
async function reachableName(folder: string): Promise<string> {
  for (const name of [folder, '/proc/self/cwd']) if (await canReach(name, folder)) return name;
  throw new UserError(
    `Postgres cannot enter ${folder}; under root it runs as "nobody". Set AEB_HOME to a folder such as /var/lib/aeb.`,
  );
}

/** Builds the data folder beside its place and renames it, so an interrupted first start is simply redone. */
async function createCluster(state: State, prefix: string): Promise<void> {
  const draft = pathIn(state, 'data.part');
  rmSync(draft, { recursive: true, force: true });
  mkdirSync(draft, { recursive: true, mode: 0o700 });
  chmodSync(pathIn(state), 0o711);
  handOver(draft);
  // A secret, so it comes from the system and not from the seeded generator.
  const password = `${randomBytes(24).toString('hex')}\n`;
  const initdbCopy = pathIn(state, 'password.part');
  for (const file of [pathIn(state, 'password'), initdbCopy])
    writeFileSync(file, password, { mode: 0o600, flush: true });
  handOver(initdbCopy);
  const args = [
    ['--pgdata', await reachableName(draft), '--encoding', 'UTF8', '--locale', 'C'],
    ['--username', 'aeb', '--auth', 'scram-sha-256', '--pwfile', '../password.part'],
  ].flat();
  const { ok, output } = await runProgram(join(prefix, 'bin', 'initdb'), args, runIn(draft));
  rmSync(initdbCopy);
  if (!ok) throw new Error(`Could not create the database in ${pathIn(state)}:\n${lastLines(output, 8)}`);
  renameSync(draft, pathIn(state, 'data'));
}

export async function startPostgres(context: Context): Promise<void> {
  const { state, env, log } = context;
  const prefix = await provideEnvironment('postgres', POSTGRES_PACKAGES, log, env);
  const postgres = join(prefix, 'bin', 'postgres');
  if (!(await canReach(postgres, '/'))) {
    throw new UserError(
      `Cannot run ${postgres}; under root it runs as "nobody". Set AEB_CACHE to a folder that every user can ` +
        'enter, such as /var/cache/aeb, or name your own server in DATABASE_URL.',
    );
  }
  await stopPostgres(state);
  log('Starting Postgres...');
  const data = pathIn(state, 'data');
  if (!existsSync(data)) await createCluster(state, prefix);
  if (!localDatabaseUrl(state)) {
    throw new UserError(
      `The database's password file ${pathIn(state, 'password')} is gone. Restore it, or set another AEB_HOME.`,
    );
  }
  // Nothing of this cluster runs now, but Postgres would take a zombie or a reused pid in this file for itself.
  rmSync(join(data, 'postmaster.pid'), { force: true });
  const args = [
    ['-c', `cluster_name=${clusterName(state)}`, '-D', await reachableName(data)],
    ['-h', LOOPBACK, '-p', String(await choosePort(context, 'postgres')), '-c', 'unix_socket_directories='],
  ].flat();
  const id = await startDetached(postgres, args, logPath(state.home, 'postgres'), runIn(data));
  await awaitServer(state, 'postgres', id, () => acceptsConnections(state));
}
