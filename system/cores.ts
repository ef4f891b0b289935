import { readFileSync } from 'node:fs';
import { availableParallelism, totalmem } from 'node:os';
import { dirname, join } from 'node:path';
import { clamp } from '../core/util/arrays.js';

/** Room for the worker itself, and for a compute process with an ImageNet-size model. */
const BYTES = { worker: 400e6, process: 400e6 };

function textOf(path: string): string {
  try {
    return readFileSync(path, 'utf8').trim();
  } catch {
    return '';
  }
}

/** A control group and those above it, as paths from the root. */
function lineOf(group: string): string[] {
  return dirname(group) === group ? [group] : [group, ...lineOf(dirname(group))];
}

/**
 * The cores that this process may keep busy. Node 20 does not see the CPU limit of a container or of a systemd unit, so
 * the control groups are read: version 2 and version 1, the process's own and all above it.
 */
export function usableCores(root = '/', cores = availableParallelism()): number {
  const memberships = textOf(join(root, 'proc/self/cgroup')).matchAll(/^\d+:(?:(?:\w+,)*cpu(?:,\w+)*)?:(\/.*)$/gm);
  const groups = ['/', ...[...memberships].flatMap(([, group]) => lineOf(group))];
  const limits = groups.map((group) => {
    const files = [`${group}/cpu.max`, `cpu/${group}/cpu.cfs_quota_us`, `cpu/${group}/cpu.cfs_period_us`];
    const words = files.flatMap((file) => textOf(join(root, 'sys/fs/cgroup', file)).split(' ')).filter(Boolean);
    const [quota, period] = words.map(Number);
    return quota > 0 && period > 0 ? Math.ceil(quota / period) : cores;
  });
  return Math.min(cores, ...limits);
}

/** One compute process for each usable core, as far as the memory of the machine or the container goes. */
export function usableProcesses(
  cores = usableCores(),
  memory = Math.min(totalmem(), process.constrainedMemory() || Infinity),
): number {
  return clamp(Math.floor((memory - BYTES.worker) / BYTES.process), 1, cores);
}
