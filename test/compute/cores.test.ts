import { expect, test } from 'vitest';
import { usableCores } from '../../compute/cores.js';
import { folderWith } from '../support/scratch-files.js';

test.each<[Record<string, string>, number]>([
  [{}, 8],
  [{ 'cpu.max': 'max 100000\n' }, 8],
  [{ 'cpu.max': '150000 100000\n' }, 2],
  [{ 'cpu.max': '6400000 100000\n' }, 8],
  [{ 'cpu/cpu.cfs_quota_us': '50000\n', 'cpu/cpu.cfs_period_us': '100000\n' }, 1],
  [{ 'cpu/cpu.cfs_quota_us': '-1\n', 'cpu/cpu.cfs_period_us': '100000\n' }, 8],
])('the cgroup files %j leave %i of 8 cores', (files, cores) => {
  expect(usableCores(folderWith(files), 8)).toBe(cores);
});
