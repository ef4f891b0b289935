// The yardstick: ONNX Runtime alone on all the cores, with no reading, changing or encoding of images.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { range, ranked, sum } from '../../core/util/arrays.js';
import { usableCores } from '../../system/cores.js';

export interface BareLoop {
  model: string;
  side: number;
  /** In each process; there are as many processes as fill the cores. */
  threads: number;
  batch: number;
}

/** Images a second at each of the batch sizes. */
export async function bareSpeeds(loop: Omit<BareLoop, 'batch'>, batches: number[], seconds: number): Promise<number[]> {
  const args = [loop.model, loop.side, loop.threads].map(String);
  const children = range(usableCores() / loop.threads).map(() =>
    fork(new URL('./bare-process.js', import.meta.url), args),
  );
  const answers = async (): Promise<number[]> =>
    (await Promise.all(children.map((child) => once(child, 'message')))).map(([answer]) => answer);
  try {
    await answers();
    const speeds: number[] = [];
    for (const batch of batches) {
      for (const child of children) child.send({ batch, seconds });
      speeds.push(sum(await answers()));
    }
    return speeds;
  } finally {
    for (const child of children) child.kill();
  }
}

/** Tries each batch size with a process a core, and with one process that has all the cores. */
export async function fastestBareLoop(model: string, side: number, batches: number[]): Promise<BareLoop> {
  const tried: (BareLoop & { speed: number })[] = [];
  for (const threads of new Set([1, usableCores()])) {
    const speeds = await bareSpeeds({ model, side, threads }, batches, 0.6);
    tried.push(...batches.map((batch, i) => ({ model, side, threads, batch, speed: speeds[i] })));
    const listed = batches.map((batch, i) => `${Math.round(speeds[i])} at ${batch}`).join(', ');
    console.log(`bare, ${threads} threads a process, images a second by batch size: ${listed}`);
  }
  return ranked(tried, ({ speed }) => speed)[0];
}
