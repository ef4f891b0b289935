import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { connectionProblem } from '../../client/stack/ports.js';
import { waitUntil } from '../../client/stack/processes.js';
import { SERVER_SETTINGS, TEMPORAL_PACKAGES } from '../../client/stack/temporal.js';
import { provideEnvironment } from '../../system/programs/environment.js';
import { runProgram } from '../../system/programs/run.js';

/** A Temporal in memory, which suggests continue-as-new to every workflow whose history has `events` events. */
export async function startTemporal(events: number): Promise<{ address: string; stop(): Promise<unknown> }> {
  const program = join(await provideEnvironment('temporal', TEMPORAL_PACKAGES, () => {}), 'bin', 'temporal');
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), 'close');
  const settings = [...SERVER_SETTINGS, `limit.historyCount.suggestContinueAsNew=${events}`];
  const flags = settings.flatMap((setting) => ['--dynamic-config-value', setting]);
  const serve = ['server', 'start-dev', '--headless', '--ip', '127.0.0.1', '--port', String(port), ...flags];
  // No profile of the user's applies.
  const env = { HOME: mkdtempSync(join(tmpdir(), 'aeb-temporal-')) };
  const server = spawn(program, serve, { stdio: 'ignore', env });
  const ended = once(server, 'exit').then(() => rmSync(env.HOME, { recursive: true }));
  const address = `127.0.0.1:${port}`;
  const answers = async (): Promise<boolean> =>
    !(await connectionProblem('127.0.0.1', port)) &&
    (await runProgram(program, ['workflow', 'count', '--address', address], { env })).ok;
  const stop = (): Promise<unknown> => {
    server.kill('SIGKILL');
    return ended;
  };
  if (await waitUntil(answers, 60_000)) return { address, stop };
  await stop();
  throw new Error('Temporal did not start.');
}
