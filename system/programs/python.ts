import { join, resolve } from 'node:path';
import { UserError } from '../../core/util/errors.js';
import { findEnvironment, provideEnvironment } from './environment.js';
import { lastLines, runProgram } from './run.js';

const PACKAGES = [
  'python>=3.11,<3.14',
  'pytorch-cpu>=2.5,<3',
  'onnx>=1.17,<2',
  'numpy>=2,<3',
  // The build string keeps the solver from the CUDA build and its gigabytes of libraries.
  'onnxruntime[version=">=1.20,<2",build="*cpu*"]',
];

/** Pinned, since each release of these changes how some architectures are traced. */
const EXPORT_PACKAGES = [...PACKAGES, 'pytorch=2.10', 'transformers=5.9.0', 'timm=1.0.27', 'sentencepiece'];

function installedPython(name: string, packages: string[], env: NodeJS.ProcessEnv): string | null {
  if (env.AEB_PYTHON) return env.AEB_PYTHON.includes('/') ? resolve(env.AEB_PYTHON) : env.AEB_PYTHON;
  const prefix = findEnvironment(name, packages, env);
  return prefix && join(prefix, 'bin', 'python');
}

/** The Python that training would use, without installing one. */
export function findPython(env: NodeJS.ProcessEnv = process.env): string | null {
  return installedPython('python', PACKAGES, env);
}

/** The Python that would export a Transformers or timm model, without installing one. */
export function findExportPython(env: NodeJS.ProcessEnv = process.env): string | null {
  return installedPython('transformers', EXPORT_PACKAGES, env);
}

/** The one that AEB_PYTHON names, else an environment of its own, so that only those who export install it. */
export async function provideExportPython(
  log: (line: string) => void,
  env: NodeJS.ProcessEnv = process.env,
): Promise<string> {
  return (
    findExportPython(env) ?? join(await provideEnvironment('transformers', EXPORT_PACKAGES, log, env), 'bin', 'python')
  );
}

/** Describes a Python and its PyTorch, or throws a `UserError` if it cannot train. */
export async function checkPython(python: string, env: NodeJS.ProcessEnv = process.env): Promise<string> {
  const script =
    'import sys, numpy, onnx, torch; print("Python", sys.version.split()[0], "with PyTorch", torch.__version__)';
  const { ok, output } = await runProgram(python, ['-c', script], { env, timeout: 300_000 });
  if (ok) return lastLines(output, 1);
  const fix = env.AEB_PYTHON
    ? 'Point AEB_PYTHON at a Python that has them (pip install torch onnx numpy), or unset it and aeb installs its own.'
    : `Delete ${resolve(python, '../..')} and aeb installs it again.`;
  throw new UserError(`${python} cannot import torch, onnx and numpy (${lastLines(output, 1)}). ${fix}`);
}

/** A Python with PyTorch, ONNX and NumPy: the one that AEB_PYTHON names, else ours, installed on first use. */
export async function providePython(
  log: (line: string) => void,
  env: NodeJS.ProcessEnv = process.env,
): Promise<string> {
  const python = findPython(env) ?? join(await provideEnvironment('python', PACKAGES, log, env), 'bin', 'python');
  if (env.AEB_PYTHON) await checkPython(python, env);
  return python;
}
