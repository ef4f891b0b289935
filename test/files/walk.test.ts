import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { listFolder } from '../../files/walk.js';
import { folderWith } from '../support/scratch-files.js';

test('a listing is kept only for a folder that has been still, and never outlives a change', async () => {
  const folder = folderWith({ a: '' });
  expect(await listFolder(folder)).not.toBe(await listFolder(folder));
  await sleep(20);
  const later = vi.spyOn(Date, 'now').mockReturnValue(Date.now() + 60_000);
  onTestFinished(() => later.mockRestore());
  expect(await listFolder(folder)).toBe(await listFolder(folder));
  writeFileSync(join(folder, 'b'), '');
  expect((await listFolder(folder)).map(({ name }) => name)).toEqual(['a', 'b']);
});
