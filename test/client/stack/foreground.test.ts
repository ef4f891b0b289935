import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { pathToFileURL } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import { inspectStack } from '../../../client/stack/index.js';
import { identify } from '../../../client/stack/processes.js';
import { packagePath } from '../../../system/package.js';
import { makeHome } from './homes.js';

test('in the foreground a killed supervisor is replaced, and SIGTERM stops every process', async () => {
  const { env, options, remove } = makeHome();
  const script = `
    const { runInForeground } = await import(${JSON.stringify(pathToFileURL(packagePath('dist/client/stack/foreground.js')))});
    const workerProgram = ${JSON.stringify(options().workerProgram)};
    await runInForeground({ env: process.env, log() {}, workerProgram }, () => console.log('up'));`;
  const child = spawn(process.execPath, ['--input-type=module'], { env, stdio: ['pipe', 'pipe', 'inherit'] });
  onTestFinished(async () => {
    child.kill();
    await remove();
  });
  child.stdin.end(script);
  await once(child.stdout, 'data');

  const killed = (await inspectStack({ env })).supervisorPid as number;
  process.kill(killed, 'SIGKILL');
  await expect
    .poll(async () => (await inspectStack({ env })).supervisorPid ?? killed, { timeout: 60_000 })
    .not.toBe(killed);

  const { services, supervisorPid } = await inspectStack({ env });
  const pids = [supervisorPid, ...Object.values(services).map(({ pid }) => pid)] as number[];
  expect(pids.filter(identify)).toHaveLength(4);
  child.kill('SIGTERM');
  expect(await once(child, 'exit')).toEqual([0, null]);
  expect(pids.filter(identify)).toEqual([]);
});
