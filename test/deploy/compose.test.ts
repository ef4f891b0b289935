import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { readSettings } from '../../activities/settings.js';
import { provideEnvironment } from '../../system/programs/environment.js';
import { repoPath } from '../support/stack.js';

interface Service {
  image?: string;
  build?: { target: string };
  entrypoint?: string[];
  environment?: Record<string, string>;
  ports?: { host_ip: string }[];
  healthcheck?: object;
  restart?: string;
  deploy?: { replicas?: number };
}

const SECRETS = { POSTGRES_PASSWORD: 'first-secret', S3_SECRET_KEY: 'second-secret' };
const dockerfile = readFileSync(repoPath('Dockerfile'), 'utf8');
let program: string;

beforeAll(async () => {
  program = join(
    await provideEnvironment('docker-compose', ['docker-compose>=2'], console.error),
    'bin/docker-compose',
  );
});

function config(env: NodeJS.ProcessEnv): { status: number | null; stdout: string; stderr: string } {
  const args = ['--env-file', '.env.example', 'config', '--format', 'json'];
  return spawnSync(program, args, { cwd: repoPath(), env, encoding: 'utf8' });
}

function services(env: NodeJS.ProcessEnv = { COMPOSE_PROFILES: 'cpu,gpu' }): Record<string, Service> {
  const { status, stdout, stderr } = config({ ...SECRETS, ...env });
  expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
  return JSON.parse(stdout).services;
}

test.each(Object.keys(SECRETS))('it does not start without %s', (name) => {
  const { status, stderr } = config({ ...SECRETS, [name]: undefined });
  expect(status).not.toBe(0);
  expect(stderr).toContain(`Set ${name} in .env`);
});

test('images are pinned, ports are on loopback, and each server has a health check', () => {
  for (const [name, { image, ports = [], healthcheck, restart, entrypoint }] of Object.entries(services())) {
    if (image) expect(image, name).toMatch(/:\d+\.\d+/);
    for (const port of ports) expect(port.host_ip, name).toBe('127.0.0.1');
    if (image && restart) expect(healthcheck, name).toBeDefined();
    if (entrypoint) expect(existsSync(repoPath(`.${entrypoint[1]}`)), name).toBe(true);
  }
});

test('each worker has a stage in the Dockerfile and settings that aeb accepts', () => {
  const workers = Object.values(services()).filter(({ build }) => build);
  for (const { build } of workers) expect(dockerfile).toContain(` AS ${build?.target}\n`);
  const settings = workers.map(({ environment }) => readSettings(environment));
  expect(settings.map(({ queues, bucket }) => `${queues} ${bucket?.name}`)).toEqual([
    'evaluate aeb',
    'train aeb',
    'train aeb',
  ]);
});

test('evaluation workers scale, and the GPU worker needs its profile', () => {
  const chosen = services({ AEB_EVALUATORS: '3' });
  expect(chosen.evaluate.deploy?.replicas).toBe(3);
  expect(chosen.evaluate.ports).toBeUndefined();
  expect(Object.keys(chosen).filter((name) => name.startsWith('train'))).toEqual(['train-cpu']);
});
