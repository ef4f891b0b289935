import { execFileSync } from 'node:child_process';
import { readlinkSync } from 'node:fs';

export interface Listed {
  pid: number;
  parent: number;
  command: string;
}

function processTable(): Listed[] {
  return execFileSync('ps', ['-A', '-ww', '-o', 'pid=,ppid=,stat=,args='], { encoding: 'utf8' })
    .trim()
    .split('\n')
    .map((line) => line.trim().split(/\s+/))
    .filter(([, , state]) => !state.startsWith('Z'))
    .map(([pid, parent, , ...words]) => ({ pid: Number(pid), parent: Number(parent), command: words.join(' ') }));
}

export function descendantsOf(ancestor: number, command = /./): number[] {
  const table = processTable();
  const below = (pid: number): Listed[] =>
    table.filter(({ parent }) => parent === pid).flatMap((child) => [child, ...below(child.pid)]);
  return below(ancestor)
    .filter((each) => command.test(each.command))
    .map(({ pid }) => pid);
}

export function living(pids: number[]): number[] {
  return processTable()
    .map(({ pid }) => pid)
    .filter((pid) => pids.includes(pid));
}

/** The servers, the worker and all that they start work in the home, which still tells of an orphan. It needs Linux. */
export function processesIn(home: string): Listed[] {
  return processTable().filter(({ pid }) => {
    try {
      return `${readlinkSync(`/proc/${pid}/cwd`)}/`.startsWith(`${home}/`);
    } catch {
      return false;
    }
  });
}

export function signalAll(pids: number[], signal: NodeJS.Signals): void {
  for (const pid of pids) {
    try {
      process.kill(pid, signal);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ESRCH') throw error;
    }
  }
}
