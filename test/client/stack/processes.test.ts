import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, onTestFinished, test } from 'vitest';
import { identify } from '../../../client/stack/processes.js';

test('a zombie counts as dead', async () => {
  // The shell becomes a `sleep`, which never collects its child.
  const parent = spawn('sh', ['-c', 'sleep 1 & echo $!; exec sleep 600']);
  onTestFinished(() => void parent.kill());
  const pid = Number(String(await once(parent.stdout, 'data')));
  await expect.poll(() => identify(pid), { timeout: 60_000 }).toBeNull();
  expect(process.kill(pid, 0)).toBe(true);
});
