import { type ChildProcess, spawn } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, openSync, readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { AebClient, stopStack } from '../client/index.js';
import { inspectStack } from '../client/stack/index.js';
import { type LogName, logPath } from '../client/stack/logs.js';
import { waitUntil } from '../client/stack/processes.js';
import type { ServiceName } from '../client/stack/services.js';
import { packagePath } from '../system/package.js';
import { writeEndlessOperator } from './endless-operator.js';
import { neutralEnv } from './environment.js';
import { Link } from './link.js';
import type { Setup } from './plan.js';
import { descendantsOf, processesIn, signalAll } from './processes.js';
import { S3Server } from './s3-server.js';
import { SmallDisk } from './small-disk.js';

/** In MB, the outermost first. */
const DISKS = { '': 32, artifacts: 32, postgres: 192, temporal: 96 };
export type DiskName = keyof typeof DISKS;
export type ServerName = 'temporal' | 'postgres' | 's3';

/** An orphaned trainer gets 8 seconds to write its checkpoint. */
const SETTLE_MS = 30_000;

export function filesUnder(folder: string): string[] {
  try {
    const entries = readdirSync(folder, { recursive: true, withFileTypes: true });
    return entries.filter((entry) => entry.isFile()).map(({ parentPath, name }) => join(parentPath, name));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw error;
    // A folder within went away in mid-listing.
    return existsSync(folder) ? filesUnder(folder) : [];
  }
}

/** A stack that the drill has started, and may therefore break. */
export class Home {
  readonly path: string;
  readonly store: string;
  readonly env: NodeJS.ProcessEnv;
  readonly client: AebClient;
  readonly disks = new Map<DiskName, SmallDisk>();
  readonly links = new Map<ServerName, Link>();
  s3?: S3Server;
  /** Set before the stop, so that the work on this home ends and does not start its stack again. */
  isAbandoned = false;
  private readonly workers: ChildProcess[] = [];
  /** The one behind the links, which takes the place of the stack's. */
  private linkedWorker?: number;

  constructor(
    readonly name: string,
    private readonly folder: string,
    private readonly setup: Setup,
    settings: NodeJS.ProcessEnv = {},
  ) {
    this.path = join(folder, 'home');
    this.store = join(this.path, setup === 's3' || setup === 'links' ? 'artifact-cache' : 'artifacts');
    // One process everywhere, since a training's last bits depend on its number of threads.
    this.env = {
      ...neutralEnv(),
      AEB_HOME: this.path,
      AEB_PROCESSES: '1',
      AEB_HANG_SECONDS: '2',
      TMPDIR: join(folder, 'tmp'),
      ...(setup === 'links' && { AEB_LOCAL_WORKER: 'false' }),
      ...settings,
    };
    this.client = new AebClient({ env: this.env });
  }

  async start(): Promise<void> {
    for (const name of ['tmp', 's3']) mkdirSync(join(this.folder, name), { recursive: true });
    this.env.AEB_OPERATORS = writeEndlessOperator(this.folder);
    for (const name of this.setup === 'disks' ? (Object.keys(DISKS) as DiskName[]) : []) {
      this.disks.set(name, new SmallDisk(join(this.path, name), DISKS[name]));
    }
    if (this.setup === 's3' || this.setup === 'links') {
      this.s3 = new S3Server(join(this.folder, 's3'));
      await this.s3.start();
      Object.assign(this.env, this.s3.env);
    }
    await this.client.list();
    if (this.setup === 'links') await this.startLinkedWorker();
  }

  private async startLinkedWorker(): Promise<void> {
    const { temporalAddress, databaseUrl } = (await this.client.backend.services()).stack;
    const through = async (server: ServerName, address: string): Promise<URL> => {
      const url = new URL(address);
      const link = new Link(Number(url.port));
      this.links.set(server, link);
      url.host = await link.open();
      return url;
    };
    this.linkedWorker = this.addWorker('worker/main.js', {
      TEMPORAL_ADDRESS: (await through('temporal', `http://${temporalAddress}`)).host,
      DATABASE_URL: (await through('postgres', databaseUrl)).href,
      AWS_ENDPOINT_URL: (await through('s3', this.env.AWS_ENDPOINT_URL as string)).origin,
    }).pid;
  }

  /** It waits for the supervisor, if the service is down just now. */
  async pidOf(service: ServiceName): Promise<number> {
    if (service === 'worker' && this.linkedWorker) return this.linkedWorker;
    let pid: number | null = null;
    await waitUntil(async () => {
      pid = (await inspectStack({ env: this.env })).services[service].pid;
      return pid !== null;
    }, 120_000);
    return pid ?? Promise.reject(new Error(`The ${service} does not come back.`));
  }

  /** The stack's services and all that they have started. */
  async family(): Promise<number[]> {
    const { services, supervisorPid } = await inspectStack({ env: this.env });
    const own = [...Object.values(services), { pid: this.linkedWorker }].flatMap(({ pid }) =>
      pid ? [pid, ...descendantsOf(pid)] : [],
    );
    return [...(supervisorPid ? [supervisorPid] : []), ...own];
  }

  addWorker(program = 'client/bin.js', variables: NodeJS.ProcessEnv = {}): ChildProcess {
    const log = openSync(join(this.folder, 'second-worker.log'), 'a');
    const args = [packagePath('dist', program), 'worker'];
    const env = { ...this.env, ...variables };
    const worker = spawn(process.execPath, args, { cwd: this.path, env, stdio: ['ignore', log, log] });
    this.workers.push(worker);
    return worker;
  }

  mentions(log: LogName, pattern: RegExp): number {
    return readFileSync(logPath(this.path, log), 'utf8').split(pattern).length - 1;
  }

  /** Temporary files, and processes that belong to no running service, as far as they do not go by themselves. */
  async leftovers(): Promise<string[]> {
    let left: string[] = [];
    await waitUntil(async () => {
      const processes = processesIn(this.path);
      const family = await this.family();
      left = [
        ...[join(this.store, 'tmp'), join(this.store, 'work'), join(this.folder, 'tmp')].flatMap(filesUnder),
        ...readdirSync(this.path).filter((name) => /\.(part|lock)$/.test(name)),
        ...processes
          .filter(({ pid, command }) => !family.includes(pid) || command.includes('trainer'))
          .map(({ pid, command }) => `the process ${pid} (${command.slice(0, 100)})`),
      ];
      return left.length === 0;
    }, SETTLE_MS);
    return left;
  }

  /** Returns what `aeb down` left behind. The logs are copied to `logs` before the disks go. */
  async stop(logs: string): Promise<string[]> {
    try {
      for (const worker of this.workers) worker.kill('SIGKILL');
      await this.client.close();
      await stopStack({ env: this.env });
      return existsSync(this.path) ? await this.leftovers() : [];
    } finally {
      signalAll(
        processesIn(this.path).map(({ pid }) => pid),
        'SIGKILL',
      );
      for (const link of this.links.values()) link.close();
      await this.s3?.stop();
      for (const path of [join(this.path, 'logs'), join(this.folder, 'second-worker.log')].filter(existsSync)) {
        cpSync(path, join(logs, this.name, basename(path)), { recursive: true });
      }
      for (const disk of [...this.disks.values()].reverse()) disk.unmount();
    }
  }
}
