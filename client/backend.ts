import { Client, Connection } from '@temporalio/client';
import { Lab } from '../activities/jobs/lab.js';
import { readSettings, type WorkerSettings } from '../activities/settings.js';
import { ArtifactStore } from '../db/artifacts.js';
import { type Database, openDatabase } from '../db/database.js';
import { inspectStack, type Stack, startStack } from './stack/index.js';

export interface ClientOptions {
  /** Default: `process.env`. AEB_HOME, TEMPORAL_ADDRESS and DATABASE_URL say which stack to use. */
  env?: NodeJS.ProcessEnv;
  /** Takes progress lines, such as those of a first install. Default: none are shown. */
  log?: (line: string) => void;
}

export interface Services {
  stack: Stack;
  db: Database;
  temporal: Client;
}

/** A client's way to the store and the services. The services start on first need, so early errors wait for none. */
export class Backend {
  readonly env: NodeJS.ProcessEnv;
  readonly log: (line: string) => void;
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
    return new ArtifactStore((await this.settings()).artifacts);
  }

  /** For work on samples and models in this very process. */
  async lab(): Promise<Lab> {
    return new Lab(await this.store(), { provider: 'cpu', operatorModule: (await this.settings()).operatorModule });
  }

  services(): Promise<Services> {
    this.opening ??= this.open().catch((error: unknown) => {
      this.opening = undefined;
      throw error;
    });
    return this.opening;
  }

  async close(): Promise<void> {
    const opening = this.opening;
    this.opening = undefined;
    await (await opening?.catch(() => undefined))?.close();
  }

  private async open(): Promise<Services & { close(): Promise<void> }> {
    // A bad setting is the caller's to hear of now, and not the worker's to die of.
    await this.settings();
    const stack = await startStack({ env: this.env, log: this.log });
    const database = await openDatabase(stack.databaseUrl);
    const connection = Connection.lazy({ address: stack.temporalAddress });
    const close = async (): Promise<void> => {
      await Promise.all([database.close(), connection.close()]);
    };
    return { stack, db: database.db, temporal: new Client({ connection }), close };
  }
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
