import {
  accessSync,
  chmodSync,
  constants,
  existsSync,
  mkdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { messageOf, UserError } from '../../core/util/errors.js';
import { refuseNewer } from '../../core/util/format-version.js';
import { isDiskFull } from '../../db/store-errors.js';
import { type ProcessId, stopProcess } from './processes.js';

export interface WorkerPlan {
  entry: string;
  build: string;
  settings: Record<string, string>;
  /** The variables for an external Temporal's namespace, key and TLS. */
  connection?: Record<string, string>;
}

/** What should be running. A null address stands for the service that we manage. */
export interface Plan {
  temporalAddress: string | null;
  databaseUrl: string | null;
  worker: WorkerPlan | null;
}

export interface ServerProcess extends ProcessId {
  ready: boolean;
}

export interface WorkerProcess extends ProcessId {
  /** A hash of the build, settings and addresses that it was started with. */
  fingerprint: string;
  launchedAt: number;
  /** How many workers in a row before this one ended soon after their start. */
  earlyExits: number;
}

export interface State {
  /** The real path and the machine, which tell a copied or shared home from the one that owns these processes. */
  home: string;
  host: string;
  ports: { temporal?: number; ui?: number; postgres?: number };
  /** Absent once the stack has been stopped. */
  plan?: Plan;
  temporal?: ServerProcess;
  postgres?: ServerProcess;
  worker?: WorkerProcess;
  supervisor?: ProcessId;
}

/** What every step that changes the stack needs. Such steps run under the home's lock. */
export interface Context {
  state: State;
  env: NodeJS.ProcessEnv;
  log: (line: string) => void;
}

/** Of the state file, and of the home's layout. */
const FORMAT_VERSION = 1;
/** The supervisor touches the state file every second, so one this old has no supervisor anywhere. */
const ABANDONED_MS = 10_000;

export const statePath = (home: string): string => join(home, 'stack.json');

export function createHome(home: string): void {
  try {
    mkdirSync(home, { recursive: true });
    accessSync(home, constants.W_OK);
    mkdirSync(join(home, 'logs'), { recursive: true, mode: 0o700 });
    // It holds the user's samples and models, and an earlier release left it open to every user of the machine.
    mkdirSync(join(home, 'artifacts'), { recursive: true });
    chmodSync(join(home, 'artifacts'), 0o700);
  } catch (error) {
    throw unusableHome(home, error);
  }
}

function unusableHome(home: string, error: unknown): UserError {
  return new UserError(`Cannot use ${home}: ${messageOf(error)}. Set AEB_HOME to a folder of your own.`);
}

function readSaved(home: string): State | null {
  if (!existsSync(statePath(home))) return null;
  try {
    return JSON.parse(readFileSync(statePath(home), 'utf8'));
  } catch (error) {
    // A power cut can leave the file empty, and then none of its processes is left either.
    if (error instanceof SyntaxError) return null;
    throw unusableHome(home, error);
  }
}

export function readState(home: string): State {
  const empty: State = { home: existsSync(home) ? realpathSync(home) : home, host: hostname(), ports: {} };
  const saved = readSaved(home);
  refuseNewer(statePath(home), saved, FORMAT_VERSION);
  return saved?.home === empty.home ? saved : empty;
}

/** Two machines that share a home over a network file system would corrupt its databases. */
export function refuseIfUsedElsewhere(state: State): void {
  if (!state.plan || state.host === hostname()) return;
  if (Date.now() - statSync(statePath(state.home)).mtimeMs > ABANDONED_MS) return;
  throw new UserError(
    `The stack in ${state.home} is running on ${state.host}. Run "aeb down" there, or set another AEB_HOME here.`,
  );
}

export function saveState(state: State): void {
  const path = statePath(state.home);
  const text = Buffer.from(
    `${JSON.stringify({ ...state, formatVersion: FORMAT_VERSION, host: hostname() }, null, 2)}\n`,
  );
  try {
    // Private: the plan may hold DATABASE_URL, Temporal's keys and a webhook's address.
    writeFileSync(`${path}.part`, text, { mode: 0o600 });
    renameSync(`${path}.part`, path);
  } catch (error) {
    rmSync(`${path}.part`, { force: true });
    // On a full disk the stack must still be stopped and mended, and the file's own block has room.
    const old = statSync(path, { throwIfNoEntry: false });
    if (!isDiskFull(error) || !old || text.length > 512 * old.blocks) throw error;
    writeFileSync(path, Buffer.concat([text, Buffer.alloc(Math.max(0, old.size - text.length), ' ')]), { flag: 'r+' });
  }
}

/** Saves a state that names a process just started. One that cannot be recorded is ended, or no `aeb down` would find it. */
export async function saveStarted(state: State, started: ProcessId): Promise<void> {
  try {
    saveState(state);
  } catch (error) {
    await stopProcess(started, 'SIGKILL');
    throw error;
  }
}
