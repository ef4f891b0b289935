import type { Progress } from '../../core/run/run.js';
import { type GenerationResult, isFinished, type SearchState } from '../../core/search/scheduler.js';
import type { SearchSpace } from '../../core/search/space.js';
import { clamp } from '../../core/util/arrays.js';
import { setProgress } from '../../db/runs.js';
import { getSearch, type SearchRow, saveGenerations } from '../../db/searches.js';
import type { RunContext } from '../context.js';
import type { SearchPosition } from './begin.js';

/** Generations that come quicker than this are stored together. A crash loses as much. */
const STORE_EVERY_MS = 1000;

/** A search's state in memory. Its generations are stored behind it, while the next ones are being scored. */
export class SearchWriter {
  state: SearchState;
  /** Another attempt, or a change to the run, has written to the search; nothing more of this writer is stored. */
  isOvertaken = false;
  private version: string;
  private seconds: number;
  private bestFlipRate: number | null = null;
  private unstored: GenerationResult[] = [];
  private storing: Promise<void> = Promise.resolve();
  private nextStoreAt = 0;

  private constructor(
    private readonly context: RunContext,
    private readonly space: SearchSpace,
    private readonly row: SearchRow,
  ) {
    ({ state: this.state, version: this.version, seconds: this.seconds } = row);
  }

  static async open(context: RunContext, search: string, space: SearchSpace): Promise<SearchWriter> {
    return new SearchWriter(context, space, await getSearch(context.db, context.runId, search));
  }

  get isFinished(): boolean {
    return isFinished(this.state, this.space);
  }

  /** Waits only if the write before is still going on when the next is due. */
  async add(told: GenerationResult, seconds: number): Promise<void> {
    this.state = told.state;
    this.seconds += seconds;
    this.bestFlipRate = told.summary.bestFlipRate;
    this.unstored.push(told);
    this.context.details = this.progress();
    if (performance.now() >= this.nextStoreAt) await this.beginStoring();
  }

  /** Stores what is left, and says where the stored search stands. */
  async flush(): Promise<SearchPosition> {
    await this.beginStoring();
    await this.storing;
    const { search } = this.row;
    if (this.isOvertaken) return (await SearchWriter.open(this.context, search, this.space)).flush();
    const { state, isFinished: finished, bestFlipRate } = this;
    return { search, generation: state.generation, finished, bestFlipRate, shards: 0 };
  }

  private async beginStoring(): Promise<void> {
    await this.storing;
    if (this.unstored.length === 0 || this.isOvertaken) return;
    this.nextStoreAt = performance.now() + STORE_EVERY_MS;
    this.storing = this.store(this.unstored.splice(0), this.seconds, this.progress());
    // It is awaited later; until then its failure must not count as unhandled.
    this.storing.catch(() => {});
  }

  private async store(generations: GenerationResult[], seconds: number, progress: Progress): Promise<void> {
    const { db, runId } = this.context;
    const version = await saveGenerations(db, { ...this.row, version: this.version }, generations, seconds);
    if (version === null) this.isOvertaken = true;
    else {
      this.version = version;
      await setProgress(db, runId, progress);
    }
  }

  private progress(): Progress {
    const { generation, queries } = this.state;
    const limits = this.space.settings;
    const spent = Math.max(generation / (limits.generations ?? Infinity), queries / (limits.queries ?? Infinity));
    const fraction = this.isFinished ? 1 : clamp(spent, 0, 1);
    return {
      phase: 'search',
      detail: `${this.row.search}, generation ${generation}`,
      fraction,
      generation,
      bestFlipRate: this.bestFlipRate ?? undefined,
      queriesPerSecond: queries / this.seconds,
      secondsLeft: fraction > 0 ? this.seconds * (1 / fraction - 1) : undefined,
    };
  }
}
