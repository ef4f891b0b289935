import { mkdir } from 'node:fs/promises';
import { provideScikit, runPython } from '../../examples/table/scikit.js';
import { cacheFolder } from '../../system/folders.js';
import { packagePath } from '../../system/package.js';
import { outPath } from '../harness.js';

export const OUT = outPath('tables');

export async function makeModels(args: string[], script = 'table_models.py'): Promise<void> {
  await mkdir(OUT, { recursive: true });
  const python = await provideScikit(`${cacheFolder()}/examples/table`, console.error, ['fairlearn']);
  const env = { ...process.env, PYTHONPATH: packagePath('examples', 'table') };
  await runPython(python, [packagePath('bench', 'tables', script), ...args], env);
}
