import { accessSync, constants, existsSync, readFileSync, statfsSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { readSettings } from '../../activities/settings.js';
import { messageOf } from '../../core/util/errors.js';
import { Bucket } from '../../db/bucket.js';
import { cacheFolder, homeFolder } from '../../system/folders.js';
import { packagePath } from '../../system/package.js';
import { findCondaTool } from '../../system/programs/conda-tool.js';
import { findEnvironment } from '../../system/programs/environment.js';
import { checkPython, findPython } from '../../system/programs/python.js';
import { lastLines, runProgram } from '../../system/programs/run.js';
import { checkDatabase, checkTemporal } from './external.js';
import { inspectStack, type StackStatus } from './index.js';
import { logPath } from './logs.js';
import { checkOnnxRuntime, checkProvider, checkSharp } from './native-checks.js';
import { localDatabaseUrl, POSTGRES_PACKAGES } from './postgres.js';
import type { ServiceName } from './services.js';
import { readState } from './state.js';
import { TEMPORAL_PACKAGES } from './temporal.js';

export interface Check {
  name: string;
  ok: boolean;
  /** What was found; for a failed check, the problem and its fix. */
  detail: string;
}

const MIN_FREE_GB = 1;

function checkNode(): string {
  const needed: string = JSON.parse(readFileSync(packagePath('package.json'), 'utf8')).engines.node.replace('>=', '');
  if (process.versions.node.localeCompare(needed, 'en', { numeric: true }) >= 0) return process.version;
  throw new Error(`${process.version} is too old. Install Node ${needed} or newer.`);
}

function checkFolder(folder: string, variable: string): string {
  let existing = folder;
  while (!existsSync(existing)) existing = dirname(existing);
  try {
    if (!statSync(existing).isDirectory()) throw new Error(`${existing} is a file`);
    accessSync(existing, constants.W_OK);
  } catch (error) {
    throw new Error(`Cannot write ${folder} (${messageOf(error)}). Set ${variable} to a folder of your own.`);
  }
  const { bavail, bsize } = statfsSync(existing);
  const freeGb = (bavail * bsize) / 1e9;
  const found = `${folder}, ${freeGb.toFixed(1)} GB free`;
  if (freeGb < MIN_FREE_GB) throw new Error(`${found}. Free some space, or set ${variable} to a larger disk.`);
  return found;
}

async function checkArtifacts(env: NodeJS.ProcessEnv): Promise<string> {
  const { artifacts, bucket: address } = readSettings(env);
  if (!address) return checkFolder(artifacts, 'AEB_ARTIFACTS');
  const bucket = new Bucket(address);
  await bucket.check();
  return bucket.url;
}

async function checkProgram(name: string, packages: string[], env: NodeJS.ProcessEnv): Promise<string> {
  const prefix = findEnvironment(name, packages, env);
  if (!prefix) return 'not installed; "aeb up" installs it if it is needed';
  const { ok, output } = await runProgram(`${prefix}/bin/${name}`, ['--version']);
  if (ok) return output;
  throw new Error(`It does not run (${lastLines(output, 1)}). Delete ${prefix} and "aeb up" installs it again.`);
}

function describeProcess(status: StackStatus, name: ServiceName): string {
  const { pid, address, managed } = status.services[name];
  if (pid) return `running${address ? ` at ${address}` : ''}, pid ${pid}`;
  if (!managed && address) return `external, at ${address}`;
  if (!status.started || !managed) return 'stopped; "aeb up" starts it';
  throw new Error(`It is not running. Run "aeb up", and see ${logPath(status.home, name)} for the cause.`);
}

async function checkService(name: ServiceName, env: NodeJS.ProcessEnv): Promise<string> {
  const status = await inspectStack({ env });
  const { address, managed } = status.services[name];
  if (name === 'worker' && status.workerProblem) throw new Error(status.workerProblem);
  if (name === 'temporal' && address) await checkTemporal(address, managed ? {} : env);
  if (name === 'postgres' && address) {
    await checkDatabase((managed ? localDatabaseUrl(readState(status.home)) : env.DATABASE_URL?.trim()) ?? '');
  }
  return describeProcess(status, name);
}

async function checkSupervisor(env: NodeJS.ProcessEnv): Promise<string> {
  const { started, supervisorPid } = await inspectStack({ env });
  if (supervisorPid) return `running, pid ${supervisorPid}`;
  if (!started) return 'stopped; "aeb up" starts it';
  throw new Error('It is not running, so nothing restarts a service that dies. Run "aeb up".');
}

/** Checks everything that a run needs. It installs and starts nothing, and what comes on first use is no failure. */
export async function diagnose(env: NodeJS.ProcessEnv = process.env): Promise<Check[]> {
  // A home that cannot be read is reported by the checks of the services.
  const status = await inspectStack({ env }).catch(() => null);
  const workerEnv = { ...status?.workerSettings, ...env };
  const python = findPython(workerEnv);
  const probes: Record<string, () => string | Promise<string>> = {
    node: checkNode,
    home: () => checkFolder(homeFolder(env), 'AEB_HOME'),
    cache: () => checkFolder(cacheFolder(env), 'AEB_CACHE'),
    'conda tool': () => findCondaTool(env) ?? 'none on PATH; micromamba is downloaded on first use',
    'temporal program': () => checkProgram('temporal', TEMPORAL_PACKAGES, env),
    'postgres program': () => checkProgram('postgres', POSTGRES_PACKAGES, env),
    temporal: () => checkService('temporal', env),
    postgres: () => checkService('postgres', env),
    worker: () => checkService('worker', env),
    supervisor: () => checkSupervisor(env),
    artifacts: () => checkArtifacts(workerEnv),
    sharp: checkSharp,
    onnxruntime: checkOnnxRuntime,
    provider: () => checkProvider(workerEnv.AEB_PROVIDER || 'cpu'),
    python: () => (python ? checkPython(python, workerEnv) : 'not installed; the first retraining installs it'),
  };
  const checks: Check[] = [];
  for (const [name, probe] of Object.entries(probes)) {
    try {
      checks.push({ name, ok: true, detail: await probe() });
    } catch (error) {
      checks.push({ name, ok: false, detail: messageOf(error) });
    }
  }
  return checks;
}
