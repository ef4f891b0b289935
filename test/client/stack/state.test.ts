import { spawn } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { identify, type ProcessId } from '../../../client/stack/processes.js';
import { readState, saveStarted, saveState } from '../../../client/stack/state.js';
import { smallDisk } from '../../support/small-disk.js';

test('on a full disk the state is still saved, longer or shorter than before', (context) => {
  const disk = smallDisk(context);
  const empty = readState(disk.folder);
  saveState(empty);
  disk.fill();
  for (const ports of [{ temporal: 20_001, ui: 20_002 }, { ui: 3 }]) {
    saveState({ ...empty, ports });
    expect(readState(disk.folder).ports).toEqual(ports);
  }
  expect(readdirSync(disk.folder).sort()).toEqual(['filler', 'stack.json']);
});

test('a process that cannot be recorded is ended', async (context) => {
  const disk = smallDisk(context);
  disk.fill();
  const child = spawn('sleep', ['600'], { detached: true });
  onTestFinished(() => void child.kill());
  const supervisor = identify(child.pid as number) as ProcessId;
  await expect(saveStarted({ ...readState(disk.folder), supervisor }, supervisor)).rejects.toThrow(/ENOSPC/);
  expect(identify(supervisor.pid)).toBeNull();
});
