// One worker against two, each with one process; and what a shared-out generation costs. Parts: 32, 224, costs.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { sum } from '../core/util/arrays.js';
import { count } from '../core/util/format.js';
import { packagePath } from '../system/package.js';
import { goal, onFreshStack } from './harness.js';
import { large, runOf, SHORT_ENDING, SMALL, type Subject, wants } from './speed/options.js';
import { timelineOf } from './speed/timeline.js';
import { cpuMeter } from './speed/usage.js';

/** Until the first worker counts the workers anew. */
const NOTICE_MS = 5000;

/** Returns the way to stop it. */
async function startWorker(env: NodeJS.ProcessEnv): Promise<() => Promise<unknown>> {
  const args = [packagePath('dist', 'client', 'bin.js'), 'worker', '--queue', 'evaluate'];
  const worker = spawn(process.execPath, args, { env, stdio: ['ignore', 'ignore', 'pipe'] });
  const ended = once(worker, 'exit');
  for await (const line of createInterface(worker.stderr)) if (line.includes('The worker serves')) break;
  worker.stderr.resume();
  await sleep(NOTICE_MS);
  if (worker.exitCode !== null) throw new Error(`The second worker exited with ${worker.exitCode}.`);
  return () => {
    worker.kill();
    return ended;
  };
}

async function oneAgainstTwo(subject: Subject, set: string[]): Promise<void> {
  await onFreshStack(
    async (timed, client) => {
      const search = async (workers: number): Promise<{ speed: number; digest: string }> => {
        const { run, result } = await timed(
          runOf(subject, `workers-${subject.side}-${workers}`, [...set, ...SHORT_ENDING]),
        );
        const { searchSeconds, sharedGenerations } = await timelineOf(run);
        const speed = result.queries / searchSeconds;
        console.log(
          `${run.id}: ${count(speed)} queries a second; ${sharedGenerations} of ${result.generations} generations as shards`,
        );
        return { speed, digest: result.digest };
      };
      const one = await search(1);
      const stop = await startWorker(client.backend.env);
      const two = await search(2).finally(stop);
      const ratio = two.speed / one.speed;
      goal(`${subject.name}, two workers 1.7 times as fast as one`, ratio.toFixed(2), ratio >= 1.7);
      goal('the same digest', `${one.digest.slice(0, 8)} and ${two.digest.slice(0, 8)}`, one.digest === two.digest);
    },
    { AEB_PROCESSES: '1' },
  );
}

/** Generations with next to no work, all shared out: what is left is the cost of sharing. */
async function costs(generations: number): Promise<void> {
  await onFreshStack(
    async (_, client) => {
      const set = [
        `search.generations=${generations}`,
        'search.firstSamples=1',
        'search.maxSamples=1',
        ...SHORT_ENDING,
      ];
      const run = await client.start(runOf(SMALL, 'sharing-costs', [...set, 'search.repair=false']));
      for await (const state of run.follow()) if (state.generations > 0) break;
      const cpuSince = await cpuMeter(client.backend.env);
      const { generations: before } = await run.status();
      const { temporal } = await client.backend.services();
      await temporal.workflow.getHandle(run.id).result();
      const { client: _own, ...cpu } = await cpuSince();
      const shardsOf = async (generation: number): Promise<number> => {
        const { events } = await temporal.workflow
          .getHandle(`${run.id}/round-1/generation-${generation}`)
          .fetchHistory();
        return (events ?? []).filter((event) => event.activityTaskScheduledEventAttributes).length - 1;
      };
      const shards = sum(await Promise.all([2, generations].map(shardsOf))) / 2;
      const each = Object.entries(cpu).map(
        ([name, used]) => `${name} ${count((1000 * used) / (generations - before))}`,
      );
      const took = count((1000 * (await timelineOf(run)).searchSeconds) / generations);
      console.log(`A shared generation of ${shards} shards takes ${took} ms; in CPU milliseconds, ${each.join(', ')}`);
    },
    { AEB_STRETCH_SECONDS: '0' },
  );
}

if (wants('32')) await oneAgainstTwo(SMALL, []);
const photos = wants('224') && large();
if (photos) await oneAgainstTwo(photos, ['search.queries=1200']);
if (wants('costs')) await costs(40);
