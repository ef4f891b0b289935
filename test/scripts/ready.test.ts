import { execFile } from 'node:child_process';
import { cpSync, existsSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { folderWith } from '../support/scratch-files.js';
import { repoPath } from '../support/stack.js';

test('calls at the same time build once, a current build is left alone, and stale output goes', async () => {
  const checkout = folderWith({
    'client/bin.ts': 'export {};',
    'core/old.ts': 'export {};',
    'worker/compute-process.ts': 'export {};',
    'worker/main.ts': 'export {};',
    'worker/workflows.ts': 'export {};',
    // Left by a process that no longer runs.
    'dist/.lock': String(2 ** 31 - 1),
  });
  for (const name of ['scripts', 'package.json', 'tsconfig.json'])
    cpSync(repoPath(name), join(checkout, name), { recursive: true });
  symlinkSync(repoPath('node_modules'), join(checkout, 'node_modules'));
  const ready = () => promisify(execFile)(process.execPath, [join(checkout, 'scripts/ready.mjs')]);
  const built = () =>
    ['core/old.js', 'core/old.d.ts', 'workflow-bundle.js'].map((name) => existsSync(join(checkout, 'dist', name)));

  expect(await ready()).toEqual({ stdout: '', stderr: 'Building...\n' });
  expect(built()).toEqual([true, true, true]);
  expect(await ready()).toEqual({ stdout: '', stderr: '' });
  rmSync(join(checkout, 'core/old.ts'));
  expect((await Promise.all([ready(), ready(), ready()])).map(({ stderr }) => stderr).join('')).toBe('Building...\n');
  expect(built()).toEqual([false, false, true]);
});
