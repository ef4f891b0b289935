import { configDefaults, defineConfig } from 'vitest/config';

const LIMITS = { testTimeout: 120_000, hookTimeout: 600_000 };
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
const OTHERS = { include: ['test/**/*.test.ts'], exclude: [...configDefaults.exclude, ...UNITS] };

export default defineConfig({
  test: {
    // One more than CI has cores, since a test of the stack spends much of its time waiting.
    maxWorkers: 3,
    projects: [
      { test: { ...LIMITS, name: 'system', ...OTHERS } },
      { test: { ...LIMITS, name: 'unit', include: UNITS, isolate: false, unstubEnvs: true } },
    ],
  },
});
