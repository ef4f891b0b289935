import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { type AddressInfo, createServer, type Server } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type StartOptions, stopStack } from '../../../client/stack/index.js';
import { waitUntil } from '../../../client/stack/processes.js';

export interface TestHome {
  home: string;
  env: NodeJS.ProcessEnv;
  /** Options that start this home's stack with the stand-in worker. */
  options(variables?: NodeJS.ProcessEnv, build?: string): StartOptions;
  /** The variables that the stand-in worker with this pid was given. */
  workerReport(pid: number | null): Promise<Record<string, string>>;
  remove(): Promise<void>;
}

/** A home with a space in its name, inside a folder that only its owner can enter. */
export function makeHome(): TestHome {
  const parent = mkdtempSync(join(tmpdir(), 'aeb-stack-'));
  const home = join(parent, 'my home');
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^(AEB_(?!CACHE)|TEMPORAL_|DATABASE_URL)/.test(name),
  );
  const env = { ...Object.fromEntries(inherited), AEB_HOME: home };
  const entry = join(import.meta.dirname, 'stand-in-worker.mjs');
  return {
    home,
    env,
    options: (variables = {}, build = 'first') => ({ env: { ...env, ...variables }, workerProgram: { entry, build } }),
    async workerReport(pid) {
      const file = join(home, `worker-${pid}.json`);
      await waitUntil(() => existsSync(file), 60_000);
      return JSON.parse(readFileSync(file, 'utf8'));
    },
    async remove() {
      await stopStack({ env });
      rmSync(parent, { recursive: true, force: true });
    },
  };
}

/** A server that hangs up on every caller. */
export function listen(port = 0): Promise<{ server: Server; port: number }> {
  const server = createServer((socket) => socket.destroy());
  return new Promise((resolve) => {
    server.listen(port, '127.0.0.1', () => resolve({ server, port: (server.address() as AddressInfo).port }));
  });
}
