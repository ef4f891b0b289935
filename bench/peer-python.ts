import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { packagePath } from '../system/package.js';
import { providePython } from '../system/programs/python.js';

/** A Python with a peer's packages from PyPI, in an environment of its own under bench/out. */
export async function peerPython(
  name: string,
  requirements: string[],
  base = (): Promise<string> => providePython(console.error),
): Promise<string> {
  const folder = packagePath('bench', 'out', `venv-${name}`);
  const [python, stamp] = [join(folder, 'bin', 'python'), join(folder, 'requirements.txt')];
  const wanted = requirements.join('\n');
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === wanted) return python;
  console.error(`Installing ${requirements.join(', ')}...`);
  execFileSync(await base(), ['-m', 'venv', '--clear', folder]);
  execFileSync(python, ['-m', 'pip', 'install', '--quiet', '--disable-pip-version-check', ...requirements]);
  writeFileSync(stamp, wanted);
  return python;
}
