import { sha256 } from '../../core/util/hash.js';
import { BUSY_FLAGS } from '../../system/v8-flags.js';
import { CONNECTION_VARIABLES } from '../../worker/temporal-connection.js';
import { logPath } from './logs.js';
import { localDatabaseUrl } from './postgres.js';
import { findProcesses, groupOf, identify, isAlive, startDetached, stopProcess } from './processes.js';
import { type Context, type Plan, type State, saveStarted } from './state.js';
import { localTemporalAddress } from './temporal.js';
import { withSettings } from './worker-settings.js';

const MAX_BACKOFF_MS = 30_000;
/** A worker that needs replacing sooner than this after its start has ended early. */
const SETTLED_MS = 2 * MAX_BACKOFF_MS;

function addresses(state: State, plan: Plan): NodeJS.ProcessEnv {
  return {
    ...Object.fromEntries(CONNECTION_VARIABLES.map((name) => [name, plan.worker?.connection?.[name]])),
    TEMPORAL_ADDRESS: plan.temporalAddress ?? localTemporalAddress(state),
    DATABASE_URL: plan.databaseUrl ?? localDatabaseUrl(state) ?? undefined,
  };
}

function fingerprint(state: State, plan: Plan): string {
  return sha256(JSON.stringify([plan.worker, addresses(state, plan)]));
}

/** Whether the worker is what the plan asks for; true for a plan without one. */
export function workerIsCurrent(state: State, plan: Plan): boolean {
  return !plan.worker || (isAlive(state.worker) && state.worker?.fingerprint === fingerprint(state, plan));
}

/** How many workers in a row have ended early, while the latest has not yet proved itself. */
export function earlyExits({ worker }: State): number {
  return worker && Date.now() - worker.launchedAt < SETTLED_MS ? worker.earlyExits : 0;
}

export function workerIsBackingOff({ worker }: State): boolean {
  if (!worker) return false;
  const age = Date.now() - worker.launchedAt;
  return age >= 0 && age < Math.min(1000 * 2 ** worker.earlyExits, MAX_BACKOFF_MS);
}

export async function stopWorker({ worker }: State): Promise<boolean> {
  const wasRunning = await stopProcess(worker, 'SIGTERM');
  if (!worker || identify(worker.pid)) return wasRunning;
  // A compute process notices its worker's death only between jobs, and a job may hang.
  const orphans = findProcesses(/\/worker\/compute-process\.js/).filter(({ pid }) => groupOf(pid) === worker.pid);
  await Promise.all(orphans.map((orphan) => stopProcess(orphan, 'SIGKILL')));
  return wasRunning;
}

export async function startWorker({ state, env, log }: Context, plan: Plan): Promise<void> {
  if (!plan.worker) return;
  const last = state.worker;
  const wanted = fingerprint(state, plan);
  const endedEarly = last?.fingerprint === wanted && Date.now() - last.launchedAt < SETTLED_MS;
  log(isAlive(last) ? 'Replacing the worker: its build, settings or addresses differ...' : 'Starting the worker...');
  await stopWorker(state);
  const args = [...BUSY_FLAGS, plan.worker.entry];
  const id = await startDetached(process.execPath, args, logPath(state.home, 'worker'), {
    cwd: state.home,
    env: {
      ...withSettings(env, plan.worker.settings),
      ...addresses(state, plan),
      // `aeb down` does not wait for a long drain.
      AEB_DRAIN_SECONDS: undefined,
      AEB_WORKER_LOG: logPath(state.home, 'worker'),
      ORT_DISABLE_TELEMETRY: '1',
    },
  });
  state.worker = {
    ...id,
    fingerprint: wanted,
    launchedAt: Date.now(),
    earlyExits: endedEarly ? last.earlyExits + 1 : 0,
  };
  await saveStarted(state, id);
}
