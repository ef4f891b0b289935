import { type ChildProcess, execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, vi } from 'vitest';
import { provideEnvironment } from '../../compute/programs/environment.js';
import { repoPath } from './stack.js';

/** Distinct loopback ports that were free a moment ago. */
export async function freePorts(count: number): Promise<number[]> {
  const servers = Array.from({ length: count }, () => createServer().listen(0, '127.0.0.1'));
  await Promise.all(servers.map((server) => once(server, 'listening')));
  const ports = servers.map((server) => (server.address() as AddressInfo).port);
  await Promise.all(servers.map((server) => new Promise((closed) => server.close(closed))));
  return ports;
}

export interface TestS3 {
  /** Filled in before the first test. */
  env: Record<string, string>;
  start(): Promise<void>;
  stop(): Promise<void>;
}

/** A real SeaweedFS on loopback for one test file, with the bucket `aeb`. */
export function useS3(): TestS3 {
  const folder = mkdtempSync(join(tmpdir(), 'aeb-s3-'));
  const env: Record<string, string> = {
    AEB_ARTIFACTS: 's3://aeb/team a',
    AWS_ACCESS_KEY_ID: 'test',
    AWS_SECRET_ACCESS_KEY: 'secret-of-the-test',
    AWS_SESSION_TOKEN: '',
    AWS_ENDPOINT_URL_S3: '',
    AWS_REGION: 'us-east-1',
    AWS_EC2_METADATA_DISABLED: 'true',
  };
  let server: ChildProcess | undefined;
  let [bin, ports]: [string, number[]] = ['', []];

  async function start(): Promise<void> {
    const listen = ['master', 'volume', 'filer', 's3'].flatMap((part, i) => [
      `-${part}.port=${ports[2 * i]}`,
      `-${part}.port.grpc=${ports[2 * i + 1]}`,
    ]);
    const local = ['-ip=127.0.0.1', '-ip.bind=127.0.0.1', '-s3.ip.bind=127.0.0.1', '-master.telemetry=false'];
    const args = ['server', `-dir=${folder}`, '-s3', '-s3.port.iceberg=0', '-master.volumeSizeLimitMB=128'];
    const options = { cwd: folder, env: { ...env, HOME: folder, PATH: `${bin}:${process.env.PATH}` } };
    server = spawn('weed', [...args, '-volume.max=30', ...local, ...listen], { ...options, stdio: 'ignore' });
    const isHealthy = (): Promise<boolean> =>
      fetch(`${env.AWS_ENDPOINT_URL}/healthz`).then(
        ({ ok }) => ok,
        () => false,
      );
    await vi.waitUntil(isHealthy, { timeout: 120_000, interval: 200 });
    const master = `127.0.0.1:${ports[0]}.${ports[1]}`;
    await promisify(execFile)('sh', [repoPath('deploy/s3-bucket.sh'), master, 'aeb'], options);
  }

  async function stop(): Promise<void> {
    if (server?.kill('SIGKILL')) await once(server, 'exit');
  }

  beforeAll(async () => {
    bin = join(await provideEnvironment('seaweedfs', ['seaweedfs>=4,<5'], console.error), 'bin');
    ports = await freePorts(8);
    env.AWS_ENDPOINT_URL = `http://127.0.0.1:${ports[6]}`;
    await start();
  });
  afterAll(async () => {
    await stop();
    rmSync(folder, { recursive: true, force: true });
  });
  return { env, start, stop };
}
