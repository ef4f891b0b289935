import { configDefaults, defineConfig } from 'vitest/config';
import { BUSY_FLAGS } from './system/v8-flags.js';

const SHARED = { testTimeout: 120_000, hookTimeout: 600_000, execArgv: BUSY_FLAGS };
/** These start no service, and share a process and its loaded modules. They run last, and so even out the workers. */
const UNITS = [
  'agents/families',
  'agents/own-tasks',
  'agents/sandbox',
  'agents/statistics',
  'agents/solvers',
  'collections/format',
  'collections/gate',
  'collections/tasks',
  'core',
  'domains',
  'engine',
  'files',
  'models',
  'pool',
  'report',
  'tasks',
].map((folder) => `test/${folder}/**/*.test.ts`);
/** These leave nothing behind in their process either, since each has its services in a home of its own. */
const SCENARIOS = ['client', 'collections', 'db', 'scenarios'].map((folder) => `test/${folder}/**/*.test.ts`);
const without = (...lists: string[][]): string[] => [...configDefaults.exclude, ...lists.flat()];

export default defineConfig({
  test: {
    // One more than CI has cores, since a test of the stack spends much of its time waiting.
    maxWorkers: 3,
    projects: [
      { test: { ...SHARED, name: 'isolated', include: ['test/**/*.test.ts'], exclude: without(SCENARIOS, UNITS) } },
      { test: { ...SHARED, name: 'scenario', include: SCENARIOS, exclude: without(UNITS), isolate: false } },
      { test: { ...SHARED, name: 'unit', include: UNITS, isolate: false, unstubEnvs: true } },
    ],
  },
});
