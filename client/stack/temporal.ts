import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { provideEnvironment } from '../../system/programs/environment.js';
import { runProgram } from '../../system/programs/run.js';
import { logPath } from './logs.js';
import { choosePort, connectionProblem, LOOPBACK } from './ports.js';
import { isAlive, startDetached, stopProcess } from './processes.js';
import { awaitServer } from './server.js';
import type { Context, State } from './state.js';

export const TEMPORAL_PACKAGES = ['temporalio-cli>=1.7,<2'];

/** Ten years. The dev server's own default forgets a closed run after a day. */
const RETENTION = '87600h';

export const SERVER_SETTINGS = [
  'frontend.enableServerVersionCheck=false',
  // Or a web page could reach the HTTP API by pointing its own name at this machine.
  'frontend.httpAllowedHosts=["127.0.0.1:*","localhost:*"]',
  // At the default of 20 looks a second, each activity waits twice for up to 50 ms.
  'history.transferProcessorMaxPollRPS=1000',
  // A deleted run leaves the UI only once these queues have noted its end, by default after a minute.
  'history.transferProcessorUpdateAckInterval="2s"',
  'history.visibilityProcessorUpdateAckInterval="2s"',
  // With more, tasks and workers wait in different partitions, and shards are taken out of order.
  'matching.numTaskqueueReadPartitions=1',
  'matching.numTaskqueueWritePartitions=1',
];

export function localTemporalAddress(state: State): string {
  return `${LOOPBACK}:${state.ports.temporal}`;
}

export function temporalIsUp(state: State): boolean {
  return state.temporal?.ready === true && isAlive(state.temporal);
}

export function stopTemporal(state: State): Promise<boolean> {
  return stopProcess(state.temporal, 'SIGTERM');
}

export async function startTemporal(context: Context): Promise<void> {
  const { state, env, log } = context;
  const temporal = join(await provideEnvironment('temporal', TEMPORAL_PACKAGES, log, env), 'bin', 'temporal');
  await stopTemporal(state);
  log('Starting Temporal...');
  const folder = join(state.home, 'temporal');
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const port = await choosePort(context, 'temporal');
  const uiPort = await choosePort(context, 'ui');
  // Its own HOME and none of the caller's variables, so a profile meant for another Temporal does not apply.
  const options = { cwd: folder, env: { HOME: folder, TEMPORAL_VERSION_CHECK_DISABLED: 'true' } };
  const serve = [
    ['server', 'start-dev', '--log-level', 'warn'],
    // Relative, because the name becomes part of a URI, in which a folder's "?" or "%" would be misread.
    ['--db-filename', 'temporal.db'],
    ['--ip', LOOPBACK, '--port', String(port), '--ui-port', String(uiPort)],
    ['--sqlite-pragma', 'journal_mode=WAL'],
    SERVER_SETTINGS.flatMap((setting) => ['--dynamic-config-value', setting]),
  ].flat();
  const keepHistory = [
    ['operator', 'namespace', 'update', '--namespace', 'default', '--retention', RETENTION],
    ['--address', localTemporalAddress(state), '--command-timeout', '10s'],
  ].flat();
  const id = await startDetached(temporal, serve, logPath(state.home, 'temporal'), options);
  await awaitServer(state, 'temporal', id, async () => {
    if ((await connectionProblem(LOOPBACK, port)) || (await connectionProblem(LOOPBACK, uiPort))) return false;
    return (await runProgram(temporal, keepHistory, options)).ok;
  });
}
