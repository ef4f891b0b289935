import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { usableCores } from '../../system/cores.js';
import { packagePath } from '../../system/package.js';
import { ComputeProcesses } from '../../system/processes/compute-processes.js';
import type { SearchJobs } from './process.js';

/** A compute process for each core, with their artifact store in `folder`. */
export function startProcesses(folder: string): ComputeProcesses<SearchJobs> {
  mkdirSync(folder, { recursive: true });
  const env = { ...process.env, AEB_ARTIFACTS: join(folder, 'artifacts') };
  return new ComputeProcesses(packagePath('dist', 'bench', 'search', 'process.js'), usableCores(), env);
}
