import { Client, Connection } from '@temporalio/client';
import { readSettings, type WorkerSettings } from '../activities/settings.js';
import { TASK_QUEUES } from '../core/run/temporal-names.js';
import { databaseAddress } from '../db/address.js';
import { ArtifactStore } from '../db/artifacts.js';
import { openDatabase } from '../db/database.js';
import { isOutage } from '../db/outage.js';
import type { TemporalNamespace } from '../db/schema.js';
import { type NamedDatabase, registerWithStore } from '../db/store-owners.js';
import { identifyNamespace } from '../db/temporal-namespace.js';
import { createEngine, type Engine } from '../engine/engine.js';
import { registerFoundCode } from '../models/registered-code.js';
import { inspectStack, type Stack, startStack } from './stack/index.js';

export interface ClientOptions {
  /** Default: `process.env`. AEB_HOME, TEMPORAL_ADDRESS and DATABASE_URL say which stack to use. */
  env?: NodeJS.ProcessEnv;
  /** Takes progress lines, such as those of a first install. Default: none are shown. */
  log?: (line: string) => void;
}

export interface Services extends NamedDatabase {
  stack: Stack;
  temporal: Client;
  /** Which Temporal that is. Only the first answer is asked for. */
  temporalName(deadlineMs?: number): Promise<TemporalNamespace>;
}

/** A client's way to the store and the services. The services start on first need, so early errors wait for none. */
export class Backend {
  readonly env: NodeJS.ProcessEnv;
  readonly log: (line: string) => void;
  private formatChecked = false;
  private opening?: Promise<Services & { close(): Promise<void> }>;

  constructor({ env = process.env, log = () => {} }: ClientOptions) {
    this.env = env;
    this.log = log;
  }

  /** The settings of the local stack's worker, which go on from `aeb up` unless this caller sets them anew. */
  async settings(): Promise<WorkerSettings> {
    return readSettings({ ...(await inspectStack({ env: this.env })).workerSettings, ...this.env });
  }

  async store(): Promise<ArtifactStore> {
    const { artifacts, bucket } = await this.settings();
    const store = new ArtifactStore(artifacts, bucket);
    // What is cached can be read while a bucket is away.
    this.formatChecked ||= await store
      .checkFormat()
      .catch((error) => (isOutage(error) ? false : Promise.reject(error)));
    return store;
  }

  /** For work on samples and models in this very process. */
  async engine(): Promise<Engine> {
    const { operatorModule, code } = await this.settings();
    const store = await this.store();
    // Some servers make a bucket on the first write, which would hide a misspelt name.
    await store.bucket?.check();
    return createEngine(store, { operatorModule, code, log: this.log });
  }

  /** Whether the workers may be unable to see this machine's files. */
  async workersMayBeRemote(): Promise<boolean> {
    const { services } = await inspectStack({ env: this.env });
    return (await this.settings()).bucket !== undefined || !services.temporal.managed;
  }

  services(): Promise<Services> {
    this.opening ??= this.open().catch((error: unknown) => {
      this.opening = undefined;
      throw error;
    });
    return this.opening;
  }

  /** For a call that is about to give the workers something to do. Only such a call moves a worker or ties a store. */
  async servicesForWork(): Promise<Services> {
    const services = await this.services();
    const { workerServesOthers } = await inspectStack({ env: this.env });
    if (workerServesOthers && (await this.wantsWorker())) await startStack({ env: this.env, log: this.log });
    await registerFoundCode((await this.settings()).code);
    await registerWithStore(await this.store(), services);
    return services;
  }

  async close(): Promise<void> {
    const opening = this.opening;
    this.opening = undefined;
    await (await opening?.catch(() => undefined))?.close();
  }

  private async wantsWorker(): Promise<boolean> {
    // A bad setting is the caller's to hear of now, and not the worker's to die of.
    const { bucket, localWorker } = await this.settings();
    const { temporal, postgres } = (await inspectStack({ env: this.env })).services;
    // With all three shared, this is a team's stack, which has workers of its own.
    return localWorker ?? (temporal.managed || postgres.managed || !bucket);
  }

  private async open(): Promise<Services & { close(): Promise<void> }> {
    const worker = await this.wantsWorker();
    // A shell that lacks a variable must not take the worker away from its runs.
    const { workerServesOthers } = await inspectStack({ env: this.env });
    const stack = await startStack({ env: this.env, log: this.log, worker: worker && !workerServesOthers });
    const database = await openDatabase(stack.databaseUrl);
    const connection = Connection.lazy(stack.temporal.options);
    const close = async (): Promise<void> => {
      await Promise.all([database.close(), connection.close()]);
    };
    const client = new Client({ connection, namespace: stack.temporal.namespace });
    let name: TemporalNamespace | undefined;
    const temporalName = async (deadlineMs?: number): Promise<TemporalNamespace> => {
      name ??= await withDeadline(
        services,
        ({ workflowService }) => identifyNamespace(workflowService, stack.temporal.namespace, stack.temporalAddress),
        deadlineMs,
      );
      return name;
    };
    const services = {
      stack,
      db: database.db,
      address: databaseAddress(stack.databaseUrl),
      temporal: client,
      temporalName,
      close,
    };
    if (!worker && !stack.services.worker.pid && (await lacksWorkers(services))) {
      this.log('No worker serves this stack now, so runs wait. Start one with "aeb worker".');
    }
    return services;
  }
}

/** Only for a hint, so a server that does not say counts as having workers. */
async function lacksWorkers(services: Services): Promise<boolean> {
  const queue = { namespace: services.stack.temporal.namespace, taskQueue: { name: TASK_QUEUES.evaluate } };
  return withDeadline(services, ({ workflowService }) => workflowService.describeTaskQueue(queue)).then(
    ({ pollers }) => pollers.length === 0,
    () => false,
  );
}

const CALL_DEADLINE_MS = 15_000;

/** Temporal's calls would otherwise wait for ever on a server that is away. */
export function withDeadline<T>(
  { temporal }: Services,
  call: (temporal: Client) => Promise<T>,
  ms = CALL_DEADLINE_MS,
): Promise<T> {
  return temporal.withDeadline(Date.now() + ms, () => call(temporal));
}
