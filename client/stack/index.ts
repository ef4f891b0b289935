import { existsSync } from 'node:fs';
import { UserError } from '../../core/util/errors.js';
import { databaseAddress } from '../../db/address.js';
import { homeFolder } from '../../system/folders.js';
import { buildId, packagePath } from '../../system/package.js';
import {
  connectionVariables,
  readTemporalConnection,
  type TemporalConnection,
} from '../../worker/temporal-connection.js';
import { checkDatabase, checkTemporal } from './external.js';
import { quoteLog } from './logs.js';
import { LOOPBACK } from './ports.js';
import { localDatabaseUrl, postgresIsUp } from './postgres.js';
import { isAlive, stopProcess } from './processes.js';
import {
  changeStack,
  ensureSupervisor,
  type ServiceName,
  serversAreUp,
  startServers,
  stopServices,
} from './services.js';
import {
  type Context,
  createHome,
  type Plan,
  readState,
  type State,
  saveState,
  statePath,
  type WorkerPlan,
} from './state.js';
import { localTemporalAddress, temporalIsUp } from './temporal.js';
import { earlyExits, startWorker, workerIsCurrent } from './worker.js';
import { mergeSettings } from './worker-settings.js';

export interface Service {
  /** Null for a service that is not running or not ours. */
  pid: number | null;
  /** host:port, never a password. Null for the worker and for a stopped server. */
  address: string | null;
  /** False for a server that TEMPORAL_ADDRESS or DATABASE_URL names, and for a worker that nobody asked for. */
  managed: boolean;
}

export interface Stack {
  home: string;
  temporalAddress: string;
  /** May hold keys: never print it. */
  temporal: TemporalConnection;
  /** Holds the password: never print it. */
  databaseUrl: string;
  uiUrl: string | null;
  services: Record<ServiceName, Service>;
}

/** What is running now. It holds no secret. */
export interface StackStatus extends Pick<Stack, 'home' | 'uiUrl' | 'services'> {
  /** True from a start until `aeb down`, whatever has died since. */
  started: boolean;
  supervisorPid: number | null;
  /** The settings that the stack's worker runs with, but for the webhook's address. */
  workerSettings: Record<string, string>;
  /** The stack's worker is set to another Temporal or database than this caller's. */
  workerServesOthers: boolean;
  /** A message with the end of the worker's log while the worker keeps ending soon after its start. */
  workerProblem: string | null;
}

export interface StackOptions {
  /** Default: `process.env`. */
  env?: NodeJS.ProcessEnv;
  /** Takes progress lines. Default: none are shown. */
  log?: (line: string) => void;
}

export interface StartOptions extends StackOptions {
  /** False starts no worker, and leaves a running one as it is. Default: true. */
  worker?: boolean;
  /** @internal Another program in the worker's place. */
  workerProgram?: Pick<WorkerPlan, 'entry' | 'build'>;
}

const silent = (): void => {};

/** A variable that names this home's own server, say for Temporal's CLI, does not make that server external. */
function namedServers(state: State, env: NodeJS.ProcessEnv): Omit<Plan, 'worker'> {
  const external = (given: string | undefined, own: string | null): string | null =>
    given && given.replace('localhost:', `${LOOPBACK}:`) !== own ? given : null;
  return {
    temporalAddress: external(env.TEMPORAL_ADDRESS?.trim(), localTemporalAddress(state)),
    databaseUrl: external(env.DATABASE_URL?.trim(), localDatabaseUrl(state)),
  };
}

function planFor(state: State, env: NodeJS.ProcessEnv, options: StartOptions): Plan {
  if (options.worker === false) return { ...namedServers(state, env), worker: null };
  const program = options.workerProgram ?? { entry: packagePath('dist', 'worker', 'main.js'), build: buildId() };
  const settings = mergeSettings(state.plan?.worker?.settings ?? {}, env);
  const servers = namedServers(state, env);
  // A namespace or key that is meant for another Temporal does not apply to the local one.
  const connection = servers.temporalAddress ? connectionVariables(env) : {};
  return { ...servers, worker: { ...program, settings, connection } };
}

/** A caller that wants no worker leaves alone the plan of one that did. */
function isNewPlan(state: State, plan: Plan): boolean {
  return (plan.worker !== null || !state.plan?.worker) && JSON.stringify(plan) !== JSON.stringify(state.plan);
}

function isInPlace(state: State, plan: Plan): boolean {
  if (plan.temporalAddress && plan.databaseUrl && !plan.worker) return true;
  return (
    !isNewPlan(state, plan) && serversAreUp(state, plan) && workerIsCurrent(state, plan) && isAlive(state.supervisor)
  );
}

async function bringUp(context: Context, plan: Plan): Promise<void> {
  const { state } = context;
  await startServers(context, plan);
  if (isNewPlan(state, plan)) {
    // The supervisor passes its code and environment on to the workers it starts, so it is replaced too.
    await stopProcess(state.supervisor, 'SIGKILL');
    state.plan = plan;
  }
  if (!workerIsCurrent(state, plan)) {
    await startWorker(context, plan);
    if (plan.temporalAddress) {
      context.log(
        `This machine's worker takes work of any run at ${plan.temporalAddress} until "aeb down". ` +
          'To leave runs to other workers, set their AEB_ARTIFACTS and AEB_LOCAL_WORKER=false.',
      );
    }
  }
  await ensureSupervisor(context);
}

function statusOf(home: string, state: State, env: NodeJS.ProcessEnv): StackStatus {
  const { temporalAddress, databaseUrl } = namedServers(state, env);
  const external = (address: string): Service => ({ pid: null, address, managed: false });
  const local = (name: 'temporal' | 'postgres', isUp: boolean): Service => ({
    pid: (isUp && state[name]?.pid) || null,
    address: isUp ? `${LOOPBACK}:${state.ports[name]}` : null,
    managed: true,
  });
  const temporal = temporalAddress ? external(temporalAddress) : local('temporal', temporalIsUp(state));
  const postgres = databaseUrl ? external(databaseAddress(databaseUrl)) : local('postgres', postgresIsUp(state));
  const workerPid = (isAlive(state.worker) && state.worker?.pid) || null;
  const { AEB_WEBHOOK_URL: _secret, ...workerSettings } = state.plan?.worker?.settings ?? {};
  return {
    home,
    uiUrl: temporal.pid ? `http://${LOOPBACK}:${state.ports.ui}` : null,
    services: { temporal, postgres, worker: { pid: workerPid, address: null, managed: Boolean(state.plan?.worker) } },
    started: state.plan !== undefined,
    supervisorPid: (isAlive(state.supervisor) && state.supervisor?.pid) || null,
    workerSettings,
    workerServesOthers:
      Boolean(state.plan?.worker) &&
      (state.plan?.temporalAddress !== temporalAddress || state.plan?.databaseUrl !== databaseUrl),
    workerProblem: earlyExits(state) >= 3 ? `The worker keeps stopping. ${quoteLog(home, 'worker')}` : null,
  };
}

/** Starts whatever is not running, installing it on first use. With a healthy stack it only looks. */
export async function startStack(options: StartOptions = {}): Promise<Stack> {
  if (process.platform === 'win32') throw new UserError('aeb does not run on Windows itself. Run it under WSL 2.');
  const { env = process.env, log = silent } = options;
  const home = homeFolder(env);
  let state = readState(home);
  let plan = planFor(state, env, options);
  if (plan.temporalAddress) await checkTemporal(plan.temporalAddress, env);
  if (plan.databaseUrl) await checkDatabase(plan.databaseUrl);
  if (!isInPlace(state, plan)) {
    createHome(home);
    await changeStack(home, { env, log }, (context) => {
      state = context.state;
      plan = planFor(state, env, options);
      return bringUp(context, plan);
    });
  }
  const { uiUrl, services, workerProblem } = statusOf(home, state, env);
  if (workerProblem) log(workerProblem);
  const temporalAddress = plan.temporalAddress ?? localTemporalAddress(state);
  return {
    home,
    temporalAddress,
    temporal: readTemporalConnection(temporalAddress, plan.temporalAddress ? env : {}),
    databaseUrl: plan.databaseUrl ?? (localDatabaseUrl(state) as string),
    uiUrl,
    services,
  };
}

/** Stops every process of this home and keeps its data. Returns the services that were running. */
export async function stopStack({ env = process.env, log = silent }: StackOptions = {}): Promise<ServiceName[]> {
  const home = homeFolder(env);
  if (!existsSync(statePath(home))) return [];
  return changeStack(home, { env, log }, async ({ state }) => {
    if (state.plan) log('Stopping the stack...');
    // The plan goes first, so that `aeb up --foreground` does not take the stop for a failure to repair.
    saveState({ ...state, plan: undefined });
    await stopProcess(state.supervisor, 'SIGKILL');
    const stopped = await stopServices(state);
    saveState({ home: state.home, host: state.host, ports: state.ports });
    return stopped;
  });
}

/** Says what is running, and starts nothing. */
export async function inspectStack({ env = process.env }: Pick<StackOptions, 'env'> = {}): Promise<StackStatus> {
  const home = homeFolder(env);
  return statusOf(home, readState(home), env);
}
