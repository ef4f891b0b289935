import { expect, test } from 'vitest';
import { usableCores, usableProcesses } from '../../system/cores.js';
import { folderWith } from '../support/scratch-files.js';

const machine = (membership: string, files: Record<string, string>): string =>
  folderWith({
    'proc/self/cgroup': membership,
    ...Object.fromEntries(Object.entries(files).map(([name, text]) => [`sys/fs/cgroup/${name}`, text])),
  });

test.each<[string, Record<string, string>, number]>([
  ['', {}, 8],
  ['0::/\n', { 'cpu.max': 'max 100000\n' }, 8],
  ['0::/\n', { 'cpu.max': '150000 100000\n' }, 2],
  ['0::/\n', { 'cpu.max': '6400000 100000\n' }, 8],
  ['0::/jobs/aeb\n', { 'jobs/cpu.max': '300000 100000\n', 'jobs/aeb/cpu.max': 'max 100000\n' }, 3],
  ['0::/jobs/aeb\n', { 'jobs/other/cpu.max': '100000 100000\n' }, 8],
  ['3:cpu,cpuacct:/docker/1\n', { 'cpu/cpu.cfs_quota_us': '50000\n', 'cpu/cpu.cfs_period_us': '100000\n' }, 1],
  ['4:cpuset:/\n3:cpu:/a\n', { 'cpu/a/cpu.cfs_quota_us': '400000\n', 'cpu/a/cpu.cfs_period_us': '100000\n' }, 4],
  ['3:cpu:/\n', { 'cpu/cpu.cfs_quota_us': '-1\n', 'cpu/cpu.cfs_period_us': '100000\n' }, 8],
])('in the group %j, the files %j leave %i of 8 cores', (membership, files, cores) => {
  expect(usableCores(machine(membership, files), 8)).toBe(cores);
});

test.each([
  [64e9, 16],
  [2e9, 4],
  [0.3e9, 1],
])('%i bytes of memory allow %i processes on 16 cores', (memory, processes) => {
  expect(usableProcesses(16, memory)).toBe(processes);
});
