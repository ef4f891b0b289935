import { join } from 'node:path';
import { UserError } from '../../core/util/errors.js';
import { together } from '../../core/util/together.js';
import { isDiskFull } from '../../db/store-errors.js';
import { cacheFolder } from '../../system/folders.js';
import { packagePath } from '../../system/package.js';
import { withLock } from '../../system/programs/lock.js';
import { logPath } from './logs.js';
import { postgresIsUp, startPostgres, stopPostgres } from './postgres.js';
import { isAlive, startDetached } from './processes.js';
import { type Context, type Plan, readState, refuseIfUsedElsewhere, type State, saveStarted } from './state.js';
import { startTemporal, stopTemporal, temporalIsUp } from './temporal.js';
import { stopWorker } from './worker.js';

export type ServiceName = 'temporal' | 'postgres' | 'worker';

/** Runs `change` on the latest state while no other command, nor the supervisor, changes this home's stack. */
export function changeStack<T>(
  home: string,
  { env, log }: Omit<Context, 'state'>,
  change: (context: Context) => Promise<T>,
): Promise<T> {
  return withLock(
    join(home, 'stack'),
    () => {
      const state = readState(home);
      refuseIfUsedElsewhere(state);
      // Absolute, because the processes that inherit them run in other folders.
      return change({ state, env: { ...env, AEB_HOME: home, AEB_CACHE: cacheFolder(env) }, log });
    },
    () => log('Waiting for another process that is starting or stopping the stack...'),
  ).catch((error: unknown) => {
    throw isDiskFull(error) ? new UserError(`The disk of ${home} is full. Free some space, then try again.`) : error;
  });
}

export function serversAreUp(state: State, plan: Plan): boolean {
  return (plan.temporalAddress !== null || temporalIsUp(state)) && (plan.databaseUrl !== null || postgresIsUp(state));
}

export async function startServers(context: Context, plan: Plan): Promise<void> {
  // Both end before a failure is thrown, so nothing changes the stack after its lock is gone.
  await together([
    plan.databaseUrl === null && !postgresIsUp(context.state) && startPostgres(context),
    plan.temporalAddress === null && !temporalIsUp(context.state) && startTemporal(context),
  ]);
}

/** Starts a supervisor for a stack that has a plan and none running. */
export async function ensureSupervisor({ state, env }: Context): Promise<void> {
  if (!state.plan || isAlive(state.supervisor)) return;
  const args = [packagePath('dist', 'client', 'stack', 'supervisor.js'), state.home];
  state.supervisor = await startDetached(process.execPath, args, logPath(state.home, 'supervisor'), { cwd: '/', env });
  await saveStarted(state, state.supervisor);
}

/** Returns the services that were running. The worker goes first: it needs the servers to hand its work back. */
export async function stopServices(state: State): Promise<ServiceName[]> {
  const worker = await stopWorker(state);
  const [temporal, postgres] = await Promise.all([stopTemporal(state), stopPostgres(state)]);
  const wasRunning = { worker, temporal, postgres };
  return (['worker', 'temporal', 'postgres'] as const).filter((name) => wasRunning[name]);
}
