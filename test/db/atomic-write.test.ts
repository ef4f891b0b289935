import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import { ArtifactStore } from '../../db/artifacts.js';
import { removeAbandonedWrites } from '../../db/atomic-write.js';
import { isOutage } from '../../db/outage.js';
import { expectRefusal, folderWith } from '../support/scratch-files.js';
import { smallDisk } from '../support/small-disk.js';
import { repoPath } from '../support/stack.js';

test("a killed writer's draft is removed, and neither a living one's nor another machine's", async () => {
  const folder = folderWith({});
  const script = `
    const { writeAtomically } = await import(${JSON.stringify(pathToFileURL(repoPath('dist/db/atomic-write.js')))});
    await writeAtomically(process.argv[1], async (draft) => {
      (await import('node:fs')).writeFileSync(draft, 'half');
      console.log('writing');
      await new Promise(() => setInterval(() => {}, 1000));
    });`;
  const writer = spawn(process.execPath, ['--input-type=module', '--eval', script, folder]);
  onTestFinished(() => void writer.kill('SIGKILL'));
  await once(writer.stdout, 'data');
  const foreign = `elsewhere-${writer.pid}-draft`;
  writeFileSync(join(folder, 'tmp', foreign), '');
  await removeAbandonedWrites(folder);
  expect(readdirSync(join(folder, 'tmp'))).toHaveLength(2);

  writer.kill('SIGKILL');
  await once(writer, 'exit');
  await removeAbandonedWrites(folder);
  expect(readdirSync(join(folder, 'tmp'))).toEqual([foreign]);
});

test('a full disk is named, leaves no draft, and takes the artifact once there is room', async (context) => {
  const disk = smallDisk(context);
  const store = new ArtifactStore(disk.folder);
  disk.fill();
  await expectRefusal(store.put('sample'), /disk of .* is full\. Free some space/);
  expect(readdirSync(join(disk.folder, 'tmp'))).toEqual([]);
  disk.free();
  expect(await store.isWhole(await store.put('sample'))).toBe(true);
});

test("Postgres's full disk is waited for", () => {
  expect([{ code: '53100' }, { code: '53200' }].map((cause) => isOutage({ cause }))).toEqual([true, false]);
});
