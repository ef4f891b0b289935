// The detached process that restarts whatever dies and bounds the logs. Its one argument is the home.
import { existsSync, utimesSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../core/util/errors.js';
import { rotateLogs } from './logs.js';
import { changeStack, serversAreUp, startServers, stopServices } from './services.js';
import { type Context, type Plan, readState, type State, statePath } from './state.js';
import { startWorker, workerIsBackingOff, workerIsCurrent } from './worker.js';

const TICK_MS = 500;
const MAX_PAUSE_MS = 30_000;

const home = process.argv[2] as string;
const log = (line: string): void => console.log(`${new Date().toISOString()} ${line}`);
const isOurs = (state: State): boolean => state.supervisor?.pid === process.pid;

function workerIsDue(state: State, plan: Plan): boolean {
  return !workerIsCurrent(state, plan) && !workerIsBackingOff(state);
}

function needsRepair(state: State): boolean {
  return state.plan !== undefined && (!serversAreUp(state, state.plan) || workerIsDue(state, state.plan));
}

async function repair(context: Context): Promise<void> {
  const { state } = context;
  if (!state.plan || !isOurs(state)) return;
  await startServers(context, state.plan);
  if (workerIsDue(state, state.plan)) await startWorker(context, state.plan);
}

function keepHouse(): void {
  try {
    utimesSync(statePath(home), new Date(), new Date());
    rotateLogs(home);
  } catch (error) {
    if (existsSync(statePath(home))) log(messageOf(error));
  }
}

async function supervise(): Promise<void> {
  const caller = { env: process.env, log };
  // The command that started us holds the lock until it has recorded our pid.
  let state = await changeStack(home, caller, async (context) => context.state);
  for (let failures = 0; isOurs(state); ) {
    try {
      if (needsRepair(state)) await changeStack(home, caller, repair);
      failures = 0;
    } catch (error) {
      log(messageOf(error));
      failures++;
    }
    await sleep(Math.min(TICK_MS * 2 ** failures, MAX_PAUSE_MS));
    const last = state;
    state = readState(home);
    // The home was deleted or moved, so no `aeb down` could find these processes any more.
    if (!existsSync(statePath(home))) await stopServices(last);
  }
}

// A full disk must not end the supervisor through its own log.
process.stdout.on('error', () => {});
setInterval(keepHouse, 1000).unref();
await supervise();
