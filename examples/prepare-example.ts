import { existsSync, readdirSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { suggest } from '../core/config/check.js';
import { UserError } from '../core/util/errors.js';
import { cacheFolder } from '../system/folders.js';
import { packagePath } from '../system/package.js';
import { providePython } from '../system/programs/python.js';
import { lastLines, runProgram } from '../system/programs/run.js';
import { log } from '../system/terminal.js';
import type { PreparedExample, PrepareExample } from './example.js';

const BUILT = packagePath('dist', 'examples');

export const EXAMPLE_NAMES = readdirSync(BUILT).filter((name) => existsSync(join(BUILT, name, 'example.js')));

async function python(script: string, args: string[]): Promise<void> {
  const env = { ...process.env, PYTHONDONTWRITEBYTECODE: '1' };
  const { ok, output } = await runProgram(await providePython(log), [packagePath(script), ...args], { env });
  if (!ok) throw new Error(`${script} failed: ${lastLines(output, 8)}`);
}

/** Fetches or trains what an example needs, once, and returns its run's settings. */
export async function prepareExample(name: string, data?: string): Promise<PreparedExample> {
  if (!EXAMPLE_NAMES.includes(name))
    throw new UserError(`There is no example "${name}". ${suggest(name, EXAMPLE_NAMES)}`);
  if (data !== undefined && !existsSync(data)) throw new UserError(`${data} does not exist. Check the path of --data.`);
  const folder = join(cacheFolder(), 'examples', name);
  await mkdir(folder, { recursive: true });
  const { prepare }: { prepare: PrepareExample } = await import(`./${name}/example.js`);
  return prepare({ folder, data: data && resolve(data), log, python });
}
