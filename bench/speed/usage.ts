// What a stack's processes have used, from Linux's /proc.
import { readdirSync, readFileSync } from 'node:fs';
import { inspectStack } from '../../client/stack/index.js';
import { sum } from '../../core/util/arrays.js';

const TICKS_A_SECOND = 100;

export type CpuSeconds = Record<'compute' | 'worker' | 'temporal' | 'postgres' | 'client', number>;

function read(pid: number, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'utf8');
  } catch {
    return '';
  }
}

/** From the state on: the parent is field 1, and own and ended children's user and system ticks are 11 to 14. */
function statOf(pid: number): number[] {
  const stat = read(pid, 'stat');
  return stat
    .slice(stat.lastIndexOf(')') + 2)
    .split(' ')
    .map(Number);
}

function childrenOf(parent: number): number[] {
  return readdirSync('/proc')
    .map(Number)
    .filter((pid) => pid > 0 && statOf(pid)[1] === parent);
}

async function pidsOf(env: NodeJS.ProcessEnv): Promise<number[]> {
  if (process.platform !== 'linux') throw new Error('This benchmark reads /proc, so it needs Linux.');
  const { services, supervisorPid } = await inspectStack({ env });
  return [services.worker.pid, services.temporal.pid, services.postgres.pid, supervisorPid].map(Number);
}

async function cpuSoFar(env: NodeJS.ProcessEnv): Promise<CpuSeconds> {
  const [worker, temporal, postgres, supervisor] = await pidsOf(env);
  const seconds = (pids: number[]): number => sum(pids.flatMap((pid) => statOf(pid).slice(11, 15))) / TICKS_A_SECOND;
  return {
    compute: seconds(childrenOf(worker)),
    worker: seconds([worker, supervisor]),
    temporal: seconds([temporal]),
    postgres: seconds([postgres, ...childrenOf(postgres)]),
    client: seconds([process.pid]),
  };
}

/** Starts counting. The function that it returns gives the CPU time since. */
export async function cpuMeter(env: NodeJS.ProcessEnv): Promise<() => Promise<CpuSeconds>> {
  const before = await cpuSoFar(env);
  return async () => {
    const used = await cpuSoFar(env);
    for (const name of Object.keys(used) as (keyof CpuSeconds)[]) used[name] -= before[name];
    return used;
  };
}

/** The peak resident memory of the worker and of each child, added up: no less than their peak together. */
export async function peakGigabytes(env: NodeJS.ProcessEnv): Promise<number> {
  const [worker] = await pidsOf(env);
  const kibibytes = [worker, ...childrenOf(worker)].map((pid) =>
    Number(/VmHWM:\s*(\d+)/.exec(read(pid, 'status'))?.[1]),
  );
  return (sum(kibibytes) * 1024) / 1e9;
}
