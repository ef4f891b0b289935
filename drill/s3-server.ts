import { type ChildProcess, execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { waitUntil } from '../client/stack/processes.js';
import { packagePath } from '../system/package.js';
import { provideEnvironment } from '../system/programs/environment.js';

/** Distinct loopback ports that were free a moment ago. */
export async function freePorts(count: number): Promise<number[]> {
  const servers = Array.from({ length: count }, () => createServer().listen(0, '127.0.0.1'));
  await Promise.all(servers.map((server) => once(server, 'listening')));
  const ports = servers.map((server) => (server.address() as AddressInfo).port);
  await Promise.all(servers.map((server) => new Promise((closed) => server.close(closed))));
  return ports;
}

/** A real SeaweedFS on loopback, with the bucket `aeb`. It keeps its ports and data from one start to the next. */
export class S3Server {
  /** The variables that make it the store. They are complete after the first start. */
  readonly env: Record<string, string> = {
    AEB_ARTIFACTS: 's3://aeb/team a',
    AWS_ACCESS_KEY_ID: 'test',
    AWS_SECRET_ACCESS_KEY: 'secret-of-the-test',
    AWS_SESSION_TOKEN: '',
    AWS_ENDPOINT_URL_S3: '',
    AWS_REGION: 'us-east-1',
    AWS_EC2_METADATA_DISABLED: 'true',
  };
  private server?: ChildProcess;
  private ports?: number[];

  constructor(private readonly folder: string) {}

  async start(): Promise<void> {
    const { env, folder } = this;
    const bin = join(await provideEnvironment('seaweedfs', ['seaweedfs>=4,<5'], console.error), 'bin');
    this.ports ??= await freePorts(8);
    const { ports } = this;
    env.AWS_ENDPOINT_URL = `http://127.0.0.1:${ports[6]}`;
    const listen = ['master', 'volume', 'filer', 's3'].flatMap((part, i) => [
      `-${part}.port=${ports[2 * i]}`,
      `-${part}.port.grpc=${ports[2 * i + 1]}`,
    ]);
    const local = ['-ip=127.0.0.1', '-ip.bind=127.0.0.1', '-s3.ip.bind=127.0.0.1', '-master.telemetry=false'];
    const args = ['server', `-dir=${folder}`, '-s3', '-s3.port.iceberg=0', '-master.volumeSizeLimitMB=128'];
    const options = { cwd: folder, env: { ...env, HOME: folder, PATH: `${bin}:${process.env.PATH}` } };
    this.server = spawn('weed', [...args, '-volume.max=30', ...local, ...listen], { ...options, stdio: 'ignore' });
    const isHealthy = (): Promise<boolean> =>
      fetch(`${env.AWS_ENDPOINT_URL}/healthz`).then(
        ({ ok }) => ok,
        () => false,
      );
    if (!(await waitUntil(isHealthy, 120_000))) throw new Error('SeaweedFS did not start.');
    const master = `127.0.0.1:${ports[0]}.${ports[1]}`;
    await promisify(execFile)('sh', [packagePath('deploy', 's3-bucket.sh'), master, 'aeb'], options);
  }

  async stop(): Promise<void> {
    if (this.server?.kill('SIGKILL')) await once(this.server, 'exit');
  }
}
