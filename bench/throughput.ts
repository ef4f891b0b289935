// A default search against a bare ONNX Runtime loop, and what orchestration takes of a default run. Parts: 32, 224.

import { count, percent } from '../core/util/format.js';
import { usableCores } from '../system/cores.js';
import { goal, onFreshStack } from './harness.js';
import { bareSpeeds, fastestBareLoop } from './speed/bare.js';
import { large, runOf, SHORT_ENDING, SMALL, type Subject, wants } from './speed/options.js';
import { timelineOf } from './speed/timeline.js';
import { cpuMeter, peakGigabytes } from './speed/usage.js';

/** Before the run and again after it, since a shared machine's speed drifts. */
const BARE_SECONDS = 6;

async function measure(subject: Subject, batches: number[], set: string[]): Promise<void> {
  await onFreshStack(async (_, client) => {
    const { env } = client.backend;
    const loop = await fastestBareLoop(subject.model, subject.side, batches);
    // The stack's own start is no part of a run, and is over before the second look at the bare loop.
    await client.list();
    const [, before] = await bareSpeeds(loop, [loop.batch, loop.batch], BARE_SECONDS);
    const run = await client.start(runOf(subject, `throughput-${subject.side}`, set));
    const cpuSince = await cpuMeter(env);
    const { queries, generations, error } = await run.wait();
    if (error) throw new Error(error.message);
    const { compute, ...others } = await cpuSince();
    const { seconds, searchSeconds, gapSeconds } = await timelineOf(run);
    const [after] = await bareSpeeds(loop, [loop.batch], BARE_SECONDS);
    const bare = (before + after) / 2;

    const share = (cpu: number): number => cpu / (seconds * usableCores());
    const shares = Object.entries(others).map(([name, cpu]) => `${name} ${percent(share(cpu))}`);
    console.log(
      `${subject.name}: ${count(queries)} queries in ${generations} generations and ${searchSeconds.toFixed(1)} s; ` +
        `the run took ${seconds.toFixed(1)} s and at most ${(await peakGigabytes(env)).toFixed(2)} GB\n` +
        `  of the cores' time: compute processes ${percent(share(compute))}, ${shares.join(', ')}; ` +
        `between activities ${percent(gapSeconds / seconds)}`,
    );
    const speed = queries / searchSeconds;
    const speeds = `${count(speed)} against ${count(before)} and ${count(after)} a second, batch ${loop.batch}`;
    goal(`${subject.name}, 0.92 of the bare loop`, `${(speed / bare).toFixed(2)} (${speeds})`, speed / bare >= 0.92);
    // Both overcount: the worker's own time holds breeding and selection, and the servers work in the gaps.
    const orchestration = Object.values(others).reduce((total, cpu) => total + share(cpu), gapSeconds / seconds);
    goal(`${subject.name}, orchestration under 5%`, percent(orchestration), orchestration < 0.05);
  });
}

if (wants('32')) await measure(SMALL, [2, 4, 8, 16, 32], []);
const photos = wants('224') && large();
if (photos) await measure(photos, [1, 2, 4, 8], SHORT_ENDING);
