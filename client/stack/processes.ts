import { type SpawnOptions, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync, readdirSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

/** A pid alone may belong to a stranger by now; with its start time it names one process for good. */
export interface ProcessId {
  pid: number;
  started: string;
}

const HAS_PROC = process.platform === 'linux';

function readProc(path: string): string {
  try {
    return readFileSync(`/proc/${path}`, 'utf8');
  } catch {
    return '';
  }
}

function ps(...args: string[]): string {
  const env = { PATH: '/bin:/usr/bin', LC_ALL: 'C', TZ: 'UTC' };
  return spawnSync('ps', args, { encoding: 'utf8', env, maxBuffer: 2 ** 26 }).stdout?.trim() ?? '';
}

/** The fields after the program's name, which may itself hold spaces and brackets. */
function statOf(pid: number): string[] {
  const stat = readProc(`${pid}/stat`);
  return stat.slice(stat.lastIndexOf(')') + 2).split(' ');
}

export function groupOf(pid: number): number {
  return Number(HAS_PROC ? statOf(pid)[2] : ps('-o', 'pgid=', '-p', String(pid)));
}

/** The process that has this pid now, or null if there is none or it is a zombie. */
export function identify(pid: number): ProcessId | null {
  if (!HAS_PROC) {
    const [state, ...started] = ps('-o', 'stat=,lstart=', '-p', String(pid)).split(/\s+/);
    return state && !state.startsWith('Z') ? { pid, started: started.join(' ') } : null;
  }
  const fields = statOf(pid);
  if (!fields[0] || fields[0] === 'Z' || fields[0] === 'X') return null;
  return { pid, started: `${readProc('sys/kernel/random/boot_id').trim()}/${fields[19]}` };
}

export function isAlive(id: ProcessId | undefined): boolean {
  return id !== undefined && identify(id.pid)?.started === id.started;
}

/** The living processes whose command line matches. */
export function findProcesses(pattern: RegExp): ProcessId[] {
  const lines = HAS_PROC
    ? readdirSync('/proc').map((pid) => `${pid} ${readProc(`${pid}/cmdline`).replaceAll('\0', ' ')}`)
    : ps('-axww', '-o', 'pid=,command=').split('\n');
  return lines.flatMap((line) => {
    const [, pid, command] = /^\s*(\d+) (.*)/.exec(line) ?? [];
    return (command && pattern.test(command) && identify(Number(pid))) || [];
  });
}

/** Starts a program in its own session, so that it outlives us and our terminal, with its output in a log. */
export async function startDetached(
  command: string,
  args: string[],
  logFile: string,
  options: SpawnOptions,
): Promise<ProcessId> {
  const log = openSync(logFile, 'a', 0o600);
  try {
    const child = spawn(command, args, { ...options, detached: true, stdio: ['ignore', log, log] });
    await once(child, 'spawn');
    child.unref();
    const pid = child.pid as number;
    return identify(pid) ?? { pid, started: 'ended at once' };
  } finally {
    closeSync(log);
  }
}

/** Polls until `condition` holds; false if it still does not after `timeoutMs`. */
export async function waitUntil(condition: () => boolean | Promise<boolean>, timeoutMs: number): Promise<boolean> {
  const deadline = performance.now() + timeoutMs;
  while (!(await condition())) {
    if (performance.now() > deadline) return false;
    await sleep(50);
  }
  return true;
}

function send(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ESRCH') throw error;
  }
}

/** Asks a process to end, then kills it and its process group. False if it was not running. */
export async function stopProcess(id: ProcessId | undefined, signal: NodeJS.Signals): Promise<boolean> {
  if (!id || !isAlive(id)) return false;
  send(id.pid, signal);
  await waitUntil(() => !isAlive(id), 15_000);
  if (isAlive(id) || !identify(id.pid)) send(-id.pid, 'SIGKILL');
  if (!(await waitUntil(() => !isAlive(id), 15_000))) throw new Error(`Process ${id.pid} does not end.`);
  return true;
}
