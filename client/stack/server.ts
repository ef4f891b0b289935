import { quoteLog } from './logs.js';
import { isAlive, type ProcessId, stopProcess, waitUntil } from './processes.js';
import { type State, saveStarted, saveState } from './state.js';

/** Long enough for Postgres to replay its journal on a slow disk. */
const START_TIMEOUT_MS = 120_000;

/** Records a server that was just started, before it is ready: an interrupted start then leaves no stray process. */
export async function awaitServer(
  state: State,
  name: 'temporal' | 'postgres',
  id: ProcessId,
  isReady: () => boolean | Promise<boolean>,
): Promise<void> {
  state[name] = { ...id, ready: false };
  await saveStarted(state, id);
  const settled = await waitUntil(async () => !isAlive(id) || (await isReady()), START_TIMEOUT_MS);
  if (!settled || !isAlive(id)) {
    await stopProcess(id, 'SIGINT');
    throw new Error(`The local ${name} server did not start. ${quoteLog(state.home, name)}`);
  }
  state[name] = { ...id, ready: true };
  saveState(state);
}
