import { isDeepStrictEqual } from 'node:util';
import { chunks, ranked } from '../../core/util/arrays.js';
import type { Output } from '../../tasks/task.js';

type Run<T> = (batch: T[]) => Promise<Output[]>;

/** A model that has run for less than this is not worth the few extra queries of a tuning. */
const BEGIN_AFTER_MS = 1000;
/** A size is judged by the quickest of this many full batches, since whatever else runs only adds time. */
const TIMINGS = 6;
/** Batches that take longer gain nothing from growing, and their memory would grow too. */
const GROW_UNDER_MS = 25;
/** Another size has to be this much quicker than the usual one. */
const MARGIN = 0.98;
const COMPARED_SAMPLES = 4;

async function inBatches<T>(samples: T[], size: number, run: Run<T>): Promise<Output[]> {
  const rows: Output[] = [];
  for (const batch of chunks(samples, size)) rows.push(...(await run(batch)));
  return rows;
}

const isSame = (a: Output[], b: Output[]): boolean => a.every((output, sample) => isDeepStrictEqual(output, b[sample]));

/**
 * Finds the batch size at which one model runs fastest on this machine, by timing the work that it is given anyway.
 * A model whose outputs differ in any bit with their batch, as after dynamic quantisation, keeps the usual size; so
 * tuning never changes a result.
 */
export class BatchTuner {
  /** Null until the tuning has ended. */
  chosen: number | null = null;
  /** Every size that was tried gave the same outputs, so any samples may share a batch. */
  mayMix = false;
  private spentMs = 0;
  /** Milliseconds a sample, for each size that is being tried. */
  private timings: Map<number, number[]> | null = null;

  constructor(
    private readonly usual: number,
    private readonly now: () => number = () => performance.now(),
  ) {}

  async run<T>(samples: T[], run: Run<T>): Promise<Output[]> {
    if (this.chosen !== null) return inBatches(samples, this.chosen, run);
    if (this.timings) return this.tryNext(this.timings, samples, run);
    const started = this.now();
    const rows = await inBatches(samples, this.usual, run);
    const took = this.now() - started;
    this.spentMs += took;
    if (this.spentMs < BEGIN_AFTER_MS || samples.length < this.usual) return rows;

    const compared = samples.slice(0, COMPARED_SAMPLES);
    if (this.usual > 1 && isSame(await inBatches(compared, 1, run), rows)) {
      const usualMs = (took / samples.length) * this.usual;
      const factors = [1, 1 / 2, 1 / 4, 1 / 8, 2, 4].filter((each) => each <= 1 || each * usualMs < GROW_UNDER_MS);
      this.timings = new Map(factors.map((factor) => [Math.ceil(factor * this.usual), []]));
    } else this.chosen = this.usual;
    return rows;
  }

  /** Times the least tried size that these samples fill. Its first batch is checked against the usual size. */
  private async tryNext<T>(timings: Map<number, number[]>, samples: T[], run: Run<T>): Promise<Output[]> {
    const fitting = [...timings].filter(([size]) => size <= samples.length);
    const [[size, times] = [this.usual, []]] = ranked(fitting, ([, each]) => -each.length);
    const started = this.now();
    const rows = samples.length > 0 ? await run(samples.slice(0, size)) : [];
    times.push((this.now() - started) / size);
    if (times.length === 1 && size !== this.usual) {
      const usual = await inBatches(samples.slice(0, Math.max(size, this.usual)), this.usual, run);
      if (!isSame(rows, usual)) {
        this.chosen = this.usual;
        return inBatches(samples, this.usual, run);
      }
    }
    const own = timings.get(this.usual) ?? [];
    if (own.length >= TIMINGS) {
      const cost = ([each, took]: [number, number[]]): number => Math.min(...took) * (each === this.usual ? MARGIN : 1);
      [[this.chosen]] = ranked(
        [...timings].filter(([, took]) => took.length > 1),
        (entry) => -cost(entry),
      );
      this.mayMix = true;
    }
    return [...rows, ...(await inBatches(samples.slice(size), size, run))];
  }
}
