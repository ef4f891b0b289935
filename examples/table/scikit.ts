import { existsSync } from 'node:fs';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { hashOf } from '../../core/util/hash.js';
import { packagePath } from '../../system/package.js';
import { providePython } from '../../system/programs/python.js';
import { lastLines, runProgram } from '../../system/programs/run.js';

export async function runPython(python: string, args: string[], env = process.env): Promise<string> {
  const { ok, output } = await runProgram(python, args, { env });
  if (ok) return output;
  throw new Error(`${python} ${args.join(' ')} failed:\n${lastLines(output, 12)}`);
}

/** A Python with scikit-learn, skl2onnx and any `others`, in an environment in `folder` on top of the provided one. */
export async function provideScikit(
  folder: string,
  log: (line: string) => void,
  others: string[] = [],
): Promise<string> {
  const base = await providePython(log);
  const requirements = packagePath('examples', 'table', 'requirements.txt');
  const environment = join(folder, 'scikit');
  const python = join(environment, 'bin', 'python');
  const marker = join(
    environment,
    `complete-${hashOf([base, await readFile(requirements, 'utf8'), others]).slice(0, 8)}`,
  );
  if (existsSync(marker)) return python;
  log(`Installing scikit-learn into ${environment} (first use only)...`);
  await runPython(base, ['-m', 'venv', '--without-pip', '--system-site-packages', environment]);
  await runPython(base, ['-m', 'pip', '--python', python, 'install', '--no-compile', '-r', requirements, ...others]);
  await writeFile(marker, '');
  return python;
}
