import { DefaultLogger, NativeConnection, Runtime, Worker, type WorkerOptions } from '@temporalio/worker';
import type { Services } from '../activities/context.js';
import { createEvaluationActivities, createTrainingActivities } from '../activities/index.js';
import type { ComputeJobs } from '../activities/jobs/index.js';
import type { WorkerSettings } from '../activities/settings.js';
import { packagePath } from '../compute/package.js';
import { Pool } from '../compute/pool/pool.js';
import { TASK_QUEUES } from '../core/temporal-names.js';
import { ArtifactStore } from '../db/artifacts.js';
import { openDatabase } from '../db/database.js';

export interface Addresses {
  temporalAddress: string;
  databaseUrl: string;
}

function optionsFor(queue: keyof typeof TASK_QUEUES, services: Services): Omit<WorkerOptions, 'taskQueue'> {
  if (queue === 'train')
    return { activities: createTrainingActivities(services), maxConcurrentActivityTaskExecutions: 1 };
  return {
    activities: createEvaluationActivities(services),
    workflowBundle: { codePath: packagePath('dist', 'workflow-bundle.js') },
    // The pool limits the real work. A few slots more keep it fed, and leave the rest for other workers.
    maxConcurrentActivityTaskExecutions: 2 * services.pool.size + 2,
    maxCachedWorkflows: 64,
    stickyQueueScheduleToStartTimeout: '2 seconds',
  };
}

/** Serves the task queues until SIGINT or SIGTERM. */
export async function runWorker(
  { temporalAddress, databaseUrl }: Addresses,
  settings: WorkerSettings,
  env = process.env,
): Promise<void> {
  Runtime.install({ logger: new DefaultLogger('WARN') });
  const pool = new Pool<ComputeJobs>(packagePath('dist', 'worker', 'compute-process.js'), settings.processes, env);
  const { db, close } = await openDatabase(databaseUrl, 6);
  try {
    pool.warm();
    const connection = await NativeConnection.connect({ address: temporalAddress });
    const services: Services = { db, store: new ArtifactStore(settings.artifacts), pool, settings };
    const workers = await Promise.all(
      [...new Set(settings.queues)].map((queue) =>
        Worker.create({
          connection,
          taskQueue: TASK_QUEUES[queue],
          // A pause reaches an activity with the answer to its heartbeat.
          maxHeartbeatThrottleInterval: '1 second',
          shutdownGraceTime: '2 seconds',
          shutdownForceTime: '12 seconds',
          ...optionsFor(queue, services),
        }),
      ),
    );
    console.error(`The worker serves ${settings.queues.join(' and ')} with ${settings.processes} processes.`);
    await Promise.all(workers.map((worker) => worker.run()));
    await connection.close();
  } finally {
    pool.close();
    await close();
  }
}
