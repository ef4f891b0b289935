import { DefaultLogger, Runtime } from '@temporalio/worker';
import { messageOf, UserError } from '../core/util/errors.js';
import type { JobObserver } from '../system/processes/compute-processes.js';
import type { Log } from './log.js';

/** The queues for shards and training have activities only, by design. */
const HARMLESS = /^No workflows registered/;
const JOB_SECONDS = 'aeb_compute_job_seconds';

/** Sends the logs of Temporal's SDK and of its native core to `log`, and serves metrics if there is an address. */
export function installRuntime(log: Log, metricsAddress?: string): Runtime {
  const logger = new DefaultLogger('WARN', ({ level, message, meta }) => {
    if (!HARMLESS.test(message)) log(level, message, meta);
  });
  const prometheus = metricsAddress && {
    bindAddress: metricsAddress,
    countersTotalSuffix: true,
    useSecondsForDurations: true,
    histogramBucketOverrides: { [JOB_SECONDS]: [0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000] },
  };
  try {
    return Runtime.install({
      logger,
      telemetryOptions: {
        logging: { filter: { core: 'WARN', other: 'ERROR' }, forward: {} },
        metrics: prometheus ? { prometheus } : undefined,
      },
    });
  } catch (error) {
    if (!metricsAddress) throw error;
    throw new UserError(
      `Cannot serve metrics at ${metricsAddress} (${messageOf(error)}). Set AEB_METRICS_ADDRESS to a free port.`,
    );
  }
}

export function jobMetrics({ metricMeter: meter }: Runtime): JobObserver {
  const jobs = meter.createCounter('aeb_compute_jobs', undefined, 'Compute jobs that have ended');
  const seconds = meter.createHistogram(JOB_SECONDS, 'float', undefined, 'Time of a job in its process');
  const gauges = {
    waiting: meter.createGauge('aeb_compute_jobs_waiting', 'int', undefined, 'Jobs that wait for a process'),
    busy: meter.createGauge('aeb_compute_processes_busy', 'int', undefined, 'Processes that are running a job'),
  };
  return {
    onJobEnd(job, outcome, took) {
      // Prometheus keeps the label "job" for itself.
      jobs.add(1, { kind: job, outcome });
      seconds.record(took, { kind: job });
    },
    onLoad(waiting, busy) {
      gauges.waiting.set(waiting);
      gauges.busy.set(busy);
    },
  };
}
