import { existsSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import type { RunResult } from '../../core/result/schema.js';
import { providePython } from '../../system/programs/python.js';
import { repoPath } from '../support/stack.js';
import { descendantsOf, living, signalAll, startArgs, until, useScenario } from './faults.js';
import { SMALL_RACE } from './races.js';

const home = useScenario({ AEB_QUEUES: 'evaluate' });
const STEPS = 94;
const race = (id: string, ...more: string[]): string[] => startArgs(id, [...SMALL_RACE, ...more]);

function checkpoints(): string[] {
  const work = join(home.env.AEB_HOME, 'artifacts', 'work');
  return existsSync(work)
    ? readdirSync(work, { recursive: true, encoding: 'utf8' }).filter((name) => name.endsWith('.pt'))
    : [];
}

const savedStep = (): number => Math.max(0, ...checkpoints().map((name) => Number(/-(\d+)\.pt$/.exec(name)?.[1])));

const resumedAt = ({ notes }: RunResult): number[] =>
  notes.flatMap(({ text }) => /from its checkpoint at step (\d+)/.exec(text)?.slice(1).map(Number) ?? []);

/** Once training `isUnderWay`, freezes the processes that feed it, so that the epoch cannot end before a fault. */
async function starve(isUnderWay: () => unknown) {
  const worker = await home.pidOf('worker');
  await until(isUnderWay);
  const feeders = descendantsOf(worker, /compute-process/);
  signalAll(feeders, 'SIGSTOP');
  const feed = (): void => signalAll(living(feeders), 'SIGCONT');
  onTestFinished(feed);
  const trainer = descendantsOf(worker).filter((pid) => !feeders.includes(pid));
  expect(trainer.length).toBeGreaterThan(0);
  return { worker, trainer, feed };
}

let unbroken: RunResult;
let waitingFor: string;
beforeAll(async () => {
  await home.json([...race('unbroken'), '--detach']);
  waitingFor = await until(async () => /.*training.*/.exec((await home.json(['status', 'unbroken'])).waitingFor)?.[0]);
  const trainingWorker = home.start(['worker', '--queue', 'train']);
  unbroken = await home.json(['wait', 'unbroken']).finally(() => trainingWorker.child.kill('SIGTERM'));
  await trainingWorker.ended;
  home.env.AEB_QUEUES = '';
});

test('with no training worker, status says so, and "aeb worker --queue train" takes the work', () => {
  expect(waitingFor).toContain('aeb worker --queue train');
  expect(unbroken.models[1]).toMatchObject({ group: 'hardened', training: { steps: STEPS } });
  expect(resumedAt(unbroken)).toEqual([]);
});

test('kill -9 of the trainer, a pause and kill -9 of the worker in mid-epoch lose no checkpoint and change no byte', async () => {
  await home.json([...race('broken'), '--detach']);
  const saved: number[] = [];
  const hasMovedOn = (): boolean => savedStep() > (saved.at(-1) ?? 0);
  const faults: ((caught: Awaited<ReturnType<typeof starve>>) => unknown)[] = [
    ({ worker }) => signalAll(descendantsOf(worker, /-m aeb_trainer \//), 'SIGKILL'),
    async ({ trainer }) => {
      expect(await home.json(['pause', 'broken'])).toMatchObject({ status: 'paused' });
      expect(living(trainer)).toEqual([]);
      await home.workflow('broken').signal('resume');
    },
    ({ worker }) => process.kill(worker, 'SIGKILL'),
  ];
  for (const strike of faults) {
    const caught = await starve(hasMovedOn);
    await strike(caught);
    await until(() => living(caught.trainer).length === 0);
    saved.push(savedStep());
    caught.feed();
  }

  const result: RunResult = await home.json(['wait', 'broken']);
  expect(Math.max(...saved)).toBeLessThan(STEPS);
  expect(resumedAt(result)).toEqual(saved);
  expect(result.models[1].sha256).toBe(unbroken.models[1].sha256);
  await home.expectSameRun(result, unbroken);
  expect(checkpoints()).toEqual([]);
});

test('a cancel stops the trainer and clears its checkpoints', async () => {
  await home.json([...race('cancelled', 'harden.epochsPerRound=1000'), '--detach']);
  const { trainer, feed } = await starve(savedStep);
  feed();
  expect(await home.json(['cancel', 'cancelled'])).toMatchObject({ status: 'cancelled' });
  expect(living(trainer)).toEqual([]);
  expect(checkpoints()).toEqual([]);
});

test("the example of a user's trainer, behind a shell script, checkpoints on a pause and hardens the model", async () => {
  const script = join(home.folder, 'train.sh');
  const python = await providePython(() => {});
  writeFileSync(script, `"${python}" "${repoPath('examples/custom-trainer/train.py')}" "$1"\nexit $?\n`);
  home.env.AEB_TRAINER = `sh "${script}"`;
  await home.json([...race('custom', 'harden.checkpointSeconds=3600', 'harden.epochsPerRound=3'), '--detach']);
  const { feed } = await starve(
    async () => (await home.sql()`select 1 from aeb.runs where id = 'custom' and progress->>'detail' like '%loss%'`)[0],
  );
  await home.json(['pause', 'custom']);
  expect(checkpoints()).toEqual([expect.stringContaining('checkpoint.pt')]);
  feed();
  await home.json(['resume', 'custom']);

  const result: RunResult = await home.json(['wait', 'custom']);
  expect(resumedAt(result)).toHaveLength(1);
  expect(result.models[1].freshFlipRate).toBeLessThan(Number(result.models[0].freshFlipRate));
});
