import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { runTrainer, type TrainerOrder } from '../../../../activities/round/training/trainer-process.js';
import { readSettings } from '../../../../activities/settings.js';
import { expectRefusal, folderWith } from '../../../support/scratch-files.js';

const READY = `echo '{"event":"ready","step":0}'`;

async function* endlessFrames(): AsyncGenerator<Uint8Array> {
  for (;;) yield new Uint8Array(1 << 20);
}

function trainWith(script: string, changes: Partial<TrainerOrder> = {}) {
  const folder = folderWith({ 'train.sh': script });
  const { signal } = new AbortController();
  const order = { job: {}, folder, probe: new Uint8Array(1), frames: endlessFrames, onEvent() {}, signal, ...changes };
  const settings = readSettings({ AEB_TRAINER: `cd "${folder}"; true && sh train.sh`, AEB_HANG_SECONDS: '1' });
  return { folder, ended: runTrainer(settings, order, () => {}) };
}

test("a trainer's own error is not hidden by the pipe that it broke", async () => {
  const script = `${READY}; head -c 100000 >/dev/null; exec <&-; sleep 0.3; echo '{"event":"error","message":"NaN"}'; exit 2`;
  await expectRefusal(trainWith(script).ended, /^NaN$/);
});

test('a failure of the feed stops the trainer and is passed on', async () => {
  async function* frames(): AsyncGenerator<Uint8Array> {
    yield new Uint8Array(1);
    throw new Error('no samples');
  }
  await expect(trainWith(`${READY}; cat >/dev/null`, { frames }).ended).rejects.toThrow('no samples');
});

test('a trainer behind a shell gets its time to checkpoint when it is stopped', async () => {
  const stopping = new AbortController();
  const trainer = `trap 'sleep 0.3; echo saved >checkpoint; exit 75' TERM; ${READY}; while :; do sleep 0.1; done`;
  const { folder, ended } = trainWith(`(${trainer}); exit $?`, {
    signal: stopping.signal,
    onEvent: () => stopping.abort(new Error('paused')),
  });
  await expect(ended).rejects.toThrow('paused');
  expect(readFileSync(join(folder, 'checkpoint'), 'utf8')).toBe('saved\n');
});

const STEP = `echo '{"event":"progress","step":1}'`;

test.concurrent.each([
  ['sleeps', `${READY}; ${STEP}; sleep 600`, /hung for \d+ s after step 1/],
  ['is frozen', `${READY}; kill -STOP 0`, /was frozen for \d+ s after step 0/],
])('a trainer that %s is ended', async (_, script, message) => {
  await expect(trainWith(script).ended).rejects.toThrow(message);
});

test.concurrent('a trainer that waits for its frames is not taken for hung', async () => {
  async function* frames(): AsyncGenerator<Uint8Array> {
    await sleep(6000);
    yield new Uint8Array(1);
  }
  const { ended } = trainWith(`${READY}; ${STEP}; cat >/dev/null; echo '{"event":"done"}'`, { frames });
  expect(await ended).toMatchObject({ event: 'done' });
});
