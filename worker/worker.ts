import { Client } from '@temporalio/client';
import { GracefulShutdownPeriodExpiredError, NativeConnection, Worker, type WorkerOptions } from '@temporalio/worker';
import type { Services } from '../activities/context.js';
import { Helpers } from '../activities/search/helpers.js';
import type { WorkerSettings } from '../activities/settings.js';
import { TASK_QUEUES } from '../core/run/temporal-names.js';
import { messageOf, UserError } from '../core/util/errors.js';
import { databaseAddress } from '../db/address.js';
import { ArtifactStore } from '../db/artifacts.js';
import { removeAbandonedWrites } from '../db/atomic-write.js';
import { type Database, openDatabase } from '../db/database.js';
import type { Messages } from '../db/messages.js';
import { isOutage, withoutQuery } from '../db/outage.js';
import { registerWithStore } from '../db/store-owners.js';
import { identifyNamespace } from '../db/temporal-namespace.js';
import type { EngineJobs } from '../engine/jobs/index.js';
import type { Scored, TrialJob } from '../engine/jobs/measure.js';
import { packagePath, VERSION } from '../system/package.js';
import { ComputeProcesses } from '../system/processes/compute-processes.js';
import { compileSparingly } from '../system/v8-flags.js';
import { evaluationActivities, trainingActivities } from './activities.js';
import { createLog, type Log } from './log.js';
import { identityOf, processCounter } from './process-count.js';
import { reviseRunConfig } from './run-kinds.js';
import { installRuntime, jobMetrics } from './runtime.js';
import { provideSearchAttributes } from './search-attributes.js';
import type { TemporalConnection } from './temporal-connection.js';
import { upgradeWorkflows } from './upgrade.js';

/** After the drain, time for a trainer to write its checkpoint. */
const STOP_SECONDS = 10;
/** A query whose answer is lost would otherwise hold its activity for ever. */
const QUERY_SECONDS = 600;

export interface Addresses {
  temporal: TemporalConnection;
  databaseUrl: string;
}

function optionsFor(queue: keyof typeof TASK_QUEUES, services: Services): Omit<WorkerOptions, 'taskQueue'> {
  if (queue === 'train') return { activities: trainingActivities(services), maxConcurrentActivityTaskExecutions: 1 };
  const activities = evaluationActivities(services);
  // A worker takes one shard more than it can work on, so that none waits here while another worker is free.
  if (queue === 'shards') return { activities, maxConcurrentActivityTaskExecutions: services.processes.size + 1 };
  return {
    activities,
    workflowBundle: { codePath: packagePath('dist', 'workflow-bundle.js') },
    // The processes limit the real work. A few slots more keep them busy, and leave the rest for other workers.
    maxConcurrentActivityTaskExecutions: 2 * services.processes.size + 2,
    // A run has up to four open workflows.
    maxCachedWorkflows: 256,
    stickyQueueScheduleToStartTimeout: '2 seconds',
  };
}

/** Only a wrong setting keeps the worker from starting. A store that is away or full is the runs' to wait for. */
async function openStore({ artifacts, bucket }: WorkerSettings, log: Log): Promise<ArtifactStore> {
  const store = new ArtifactStore(artifacts, bucket);
  const warn = (error: unknown): void => log('WARN', messageOf(error));
  await removeAbandonedWrites(store.folder);
  try {
    await store.bucket?.check();
    if (!(await store.checkFormat())) await store.stateFormat().catch(warn);
  } catch (error) {
    if (!isOutage(error)) throw error;
    warn(error);
  }
  return store;
}

/** At its first work and not at its start, since a worker may be started with a database that never uses the store. */
function registration(store: ArtifactStore, db: Database, databaseUrl: string): () => Promise<void> {
  let registering: Promise<void> | undefined;
  return () => {
    // A store that cannot be written takes no artifact either, and the run must still be able to record its end.
    registering ??= registerWithStore(store, { db, address: databaseAddress(databaseUrl) }).catch(() => {
      registering = undefined;
    });
    return registering;
  };
}

async function openHelpers(
  messages: Messages,
  team: string,
  processes: ComputeProcesses<EngineJobs>,
  { hangSeconds }: WorkerSettings,
): Promise<Helpers> {
  let forOthers = 0;
  const score = (trials: TrialJob[]): Promise<Scored> => {
    forOthers++;
    return processes
      .run('runTrials', trials, { hangLimit: { seconds: hangSeconds, factor: 1 } })
      .finally(() => forOthers--);
  };
  const isIdle = (): boolean => processes.load <= forOthers;
  const helpers = new Helpers({ messages, team, processes: processes.size, isIdle, score });
  // Some poolers refuse to listen. Generations are then shared through Temporal alone.
  await helpers.listen().catch(() => {});
  return helpers;
}

async function serve(workers: Worker[], log: Log): Promise<void> {
  const onSignal = (signal: string): void => log('INFO', 'The worker is draining.', { signal });
  process.once('SIGTERM', onSignal).once('SIGINT', onSignal);
  const running = workers.map((worker) =>
    worker.run().catch((error: unknown) => {
      if (!(error instanceof GracefulShutdownPeriodExpiredError)) throw error;
      log('WARN', 'Some work did not stop in time. Another worker takes it on when its heartbeat times out.');
    }),
  );
  await Promise.all(running);
}

/** Serves the task queues until SIGINT or SIGTERM, then drains. Call it through `exitAfter`. */
export async function runWorker(
  { temporal, databaseUrl }: Addresses,
  settings: WorkerSettings,
  env = process.env,
): Promise<void> {
  compileSparingly();
  // A full disk must not end the worker through its own log.
  process.stderr.on('error', () => {});
  const log = createLog(env);
  const runtime = installRuntime(log, settings.metricsAddress);
  const store = await openStore(settings, log);
  const entry = packagePath('dist', 'worker', 'compute-process.js');
  const processes = new ComputeProcesses<EngineJobs>(entry, settings.processes, env, jobMetrics(runtime));
  const { db, messages, close } = await openDatabase(databaseUrl, 6, QUERY_SECONDS);
  try {
    processes.warm();
    const { namespace } = temporal;
    const connection = await NativeConnection.connect(temporal.options);
    const searchAttributes = await provideSearchAttributes(connection, namespace);
    if (!searchAttributes)
      log('WARN', 'Runs get no search attributes. Add them to the namespace: docs/reference/servers.md.');
    await upgradeWorkflows(new Client({ connection, namespace }), db, log);
    const allProcesses = processCounter(connection, namespace);
    const ownNamespace = await identifyNamespace(connection.workflowService, namespace, temporal.options.address);
    const register = registration(store, db, databaseUrl);
    const team = `${VERSION} ${ownNamespace.id}`;
    const services = {
      db,
      store,
      processes,
      settings,
      reviseConfig: reviseRunConfig,
      allProcesses,
      helpers: settings.queues.includes('evaluate')
        ? await openHelpers(messages, team, processes, settings)
        : undefined,
      searchAttributes,
      ownNamespace,
      registerWithStore: register,
    };
    const queues = [...new Set(settings.queues)];
    const workers = await Promise.all(
      [...queues, ...(queues.includes('evaluate') ? (['shards'] as const) : [])].map((queue) =>
        Worker.create({
          connection,
          namespace,
          identity: identityOf(settings.processes),
          taskQueue: TASK_QUEUES[queue],
          // A pause reaches an activity with the answer to its heartbeat.
          maxHeartbeatThrottleInterval: '1 second',
          // Work that outlasts this is stopped and fails as retryable, so no run takes it for a cancel.
          shutdownGraceTime: 1000 * settings.drainSeconds,
          shutdownForceTime: 1000 * (settings.drainSeconds + STOP_SECONDS),
          ...optionsFor(queue, services),
        }),
      ),
    );
    log('INFO', `The worker serves ${queues.join(' and ')} with ${settings.processes} processes.`, {
      version: VERSION,
      temporal: temporal.options.address,
      namespace,
      artifacts: store.bucket?.url ?? store.folder,
      provider: settings.provider,
      searchAttributes,
    });
    await serve(workers, log);
  } finally {
    processes.close();
    await close();
  }
  log('INFO', 'The worker has stopped.');
}

/** Ends the process when `work` ends, since Temporal's runtime and work that would not stop both keep it alive. */
export async function exitAfter(work: () => Promise<void>): Promise<never> {
  try {
    await work();
  } catch (thrown) {
    const error = withoutQuery(thrown);
    createLog(process.env)('ERROR', messageOf(error), error instanceof UserError ? {} : { error });
    process.exit(error instanceof UserError ? 2 : 1);
  }
  process.exit(0);
}
