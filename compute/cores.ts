import { readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';

function words(path: string): string[] {
  try {
    return readFileSync(path, 'utf8').trim().split(' ');
  } catch {
    return [];
  }
}

/** The cores that this process may keep busy. Node 20 does not see a container's CPU limit, so cgroups are read. */
export function usableCores(cgroups = '/sys/fs/cgroup', cores = availableParallelism()): number {
  const [quota, period] = ['cpu.max', 'cpu/cpu.cfs_quota_us', 'cpu/cpu.cfs_period_us']
    .flatMap((file) => words(join(cgroups, file)))
    .map(Number);
  return quota > 0 && period > 0 ? Math.min(cores, Math.ceil(quota / period)) : cores;
}
