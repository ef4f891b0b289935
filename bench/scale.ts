// Ten times the samples and ten times the generations, each run on a stack of its own. Parts: 32, 224, generations.
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { StartOptions } from '../client/index.js';
import { isOpen } from '../core/run/run.js';
import { count } from '../core/util/format.js';
import { getRun } from '../db/runs.js';
import { searchesOf } from '../db/searches.js';
import { goal, onFreshStack } from './harness.js';
import { writeCifarSet, writeColourModel, writePhotoSet } from './speed/large-sets.js';
import { DEMO, runOf, SHORT_ENDING, SMALL, scaled, wants } from './speed/options.js';
import { type Timeline, timelineOf } from './speed/timeline.js';
import { peakGigabytes } from './speed/usage.js';

const MOST_GIGABYTES = 1.5;
const SMALL_GENERATIONS = ['search.population=4', 'search.firstSamples=4', 'search.maxSamples=12', ...SHORT_ENDING];
/** Where Temporal suggests a new history. */
const MOST_EVENTS = 4096;

interface Measured extends Timeline {
  gigabytes: number;
  /** The search as it was stored, about once a second. */
  marks: { generation: number; seconds: number }[];
}

async function measure(options: StartOptions): Promise<Measured> {
  const measured: Measured[] = [];
  await onFreshStack(async (_, client) => {
    const { db } = await client.backend.services();
    // The worker's start is no part of a run's time.
    await sleep(2000);
    const run = await client.start(options);
    const marks: Measured['marks'] = [];
    for (let isGoing = true; isGoing; await sleep(250)) {
      isGoing = isOpen((await getRun(db, run.id)).status);
      marks.push(...(await searchesOf(db, run.id)));
    }
    measured.push({ ...(await timelineOf(run)), marks, gigabytes: await peakGigabytes(client.backend.env) });
  });
  const [{ seconds, prepareSeconds, searchSeconds, gigabytes }] = measured;
  const [whole, prepare, search] = [seconds, prepareSeconds, searchSeconds].map((each) => each.toFixed(1));
  console.log(`${options.id}: ${whole} s (prepare ${prepare}, search ${search}), ${gigabytes.toFixed(2)} GB`);
  return measured[0];
}

/** `growing` is the stage whose work grows tenfold. */
function compare(what: string, [once, tenfold]: Measured[], growing: 'prepareSeconds' | 'searchSeconds'): void {
  const [whole, stage] = [tenfold.seconds / once.seconds, tenfold[growing] / once[growing]];
  const ratios = `${whole.toFixed(1)} times; ${stage.toFixed(1)} times in ${growing.replace('Seconds', '')} alone`;
  goal(`ten times the ${what} in at most ten times the time`, ratios, whole <= 10);
  const memory = `${tenfold.gigabytes.toFixed(2)} GB, from ${once.gigabytes.toFixed(2)}`;
  goal(`under ${MOST_GIGABYTES} GB`, memory, tenfold.gigabytes < MOST_GIGABYTES);
}

async function samples(side: number, most: number, runOn: (images: number) => Promise<StartOptions>): Promise<void> {
  const measured: Measured[] = [];
  for (const images of [most / 10, most]) measured.push(await measure(await runOn(images)));
  compare(`samples (${count(most)} at ${side} px)`, measured, 'prepareSeconds');
}

async function generations(most: number): Promise<void> {
  const measured: Measured[] = [];
  for (const each of [most / 10, most]) {
    measured.push(
      await measure(runOf(DEMO, `generations-${each}`, [`search.generations=${each}`, ...SMALL_GENERATIONS])),
    );
  }
  compare(`generations (${count(most)})`, measured, 'searchSeconds');
  const [, { marks, mostEvents }] = measured;
  const millisecondsEach = (from: number, to: number): number => {
    const [a, b] = [from, to].map((share) => marks.find(({ generation }) => generation >= share * most));
    if (!a || !b) throw new Error(`The search ended before generation ${most}.`);
    return (1000 * (b.seconds - a.seconds)) / (b.generation - a.generation);
  };
  const [early, late] = [millisecondsEach(0, 0.25), millisecondsEach(0.75, 1)];
  const pace = `${late.toFixed(1)} ms a generation in the last quarter, ${early.toFixed(1)} in the first`;
  goal('no slower at its end than at its start', pace, late <= early);
  goal('a bounded history', `${mostEvents} events in the longest`, mostEvents < MOST_EVENTS);
}

const folder = await mkdtemp(join(tmpdir(), 'aeb-bench-data-'));
try {
  if (wants('32')) {
    await samples(32, scaled(50_000), async (images) => {
      const data = await writeCifarSet(folder, images);
      return runOf({ ...SMALL, data }, `samples-32-${images}`, [
        'data.maxSamples=all',
        'search.queries=3000',
        'search.finalists=1',
        'search.confirmSamples=500',
      ]);
    });
  }
  if (wants('224')) {
    const model = await writeColourModel(folder);
    await samples(224, scaled(10_000), async (images) => {
      const data = await writePhotoSet(folder, images);
      return runOf({ model, data }, `samples-224-${images}`, [
        'data.maxSamples=all',
        'search.queries=1500',
        'search.finalists=1',
      ]);
    });
  }
  if (wants('generations')) await generations(scaled(2000));
} finally {
  await rm(folder, { recursive: true, force: true });
}
