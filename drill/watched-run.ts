import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { sql } from 'drizzle-orm';
import type { RunHandle } from '../client/index.js';
import type { RunError, RunStatus } from '../core/run/run.js';
import { searchNames } from '../core/run/search-names.js';
import { sum } from '../core/util/arrays.js';
import { kinds } from '../db/kinds.js';
import { isOutage } from '../db/outage.js';
import { nameOf } from '../db/results.js';
import { GENERATIONS } from './hardening-run.js';
import { filesUnder, type Home } from './home.js';
import type { Stage } from './plan.js';

const LOOK_MS = 60;
/** A frozen worker's open polls can hold a task back for a minute, and several homes share the cores. */
const PATIENCE_MS = 180_000;
const STEPS_A_UNIT = 5;
/** These kinds are deleted when their generation is done. */
const UNFINISHED_GENERATION = [kinds.generationPlan('', 0).kind, kinds.shard('', 0, 0).kind];

interface Look extends Record<string, unknown> {
  status: RunStatus;
  error: RunError | null;
  rows: Record<string, string> | null;
}

/** Follows a run through Postgres, and notices if a result that was once stored goes or changes. */
export class WatchedRun {
  status: RunStatus = 'running';
  error: RunError | null = null;
  /** The work that was done when each stage was first seen. */
  readonly workAtStage: number[] = [0];
  /** What was asked of the run, and acknowledged, in order. */
  readonly asked: string[] = [];
  /** The errors with which the faults so far may end the run. */
  readonly excuses: RegExp[] = [];
  /** Those with which it did end. */
  readonly failures: string[] = [];
  movedAt = Date.now();
  private readonly stored = new Map<string, string>();
  private readonly trainedSteps = new Map<string, number>();

  constructor(
    readonly home: Home,
    readonly handle: RunHandle,
    readonly stages: Stage[],
    private readonly patienceMs = PATIENCE_MS,
  ) {}

  get rows(): number {
    return this.stored.size;
  }

  /** A clock that the machine's load does not change: stored results, and training steps that a checkpoint holds. */
  get work(): number {
    return this.rows + sum([...this.trainedSteps.values()]) / STEPS_A_UNIT;
  }

  /** The place in `stages`. */
  get stage(): number {
    return this.stages.findLastIndex((stage) => this.hasBegun(stage));
  }

  /** Watches until `isThere`, which has to come about without help. */
  async watch(isThere: () => boolean, lookMs = LOOK_MS): Promise<void> {
    for (await this.look(); !isThere(); await this.look()) {
      if (Date.now() - this.movedAt > this.patienceMs) {
        const { status, waitingFor, progress } = await this.handle.status();
        throw new Error(`The run is stuck: ${status}, at "${progress.detail}", waiting for ${waitingFor}.`);
      }
      await sleep(lookMs);
    }
  }

  /** Watches until `isThere` or the run's completion, and retries the run after an error that a fault excuses. */
  async advance(isThere: () => boolean = () => false, lookMs = LOOK_MS): Promise<void> {
    for (;;) {
      await this.watch(() => this.status !== 'running' || isThere(), lookMs);
      if (this.status === 'running' || this.status === 'completed') return;
      const message = this.error?.message ?? `The run is ${this.status} unasked.`;
      if (!this.excuses.some((excuse) => excuse.test(message)) || this.failures.length >= this.excuses.length) {
        throw new Error(`The run ended with an error that no fault excuses: ${message}`);
      }
      this.failures.push(message);
      await this.retry();
    }
  }

  async retry(): Promise<void> {
    await this.handle.retry();
    this.asked.push('retry');
  }

  private hasBegun({ phase, round }: Stage): boolean {
    const keys = {
      prepare: null,
      search: nameOf(kinds.roundStart(round)),
      confirm: `${searchNames.round(round)} ${GENERATIONS}`,
      train: nameOf(kinds.roundStop(round)),
      controls: nameOf(kinds.roundMatrix),
      evaluate: nameOf(kinds.evaluatedModels),
    };
    return keys[phase] === null || this.stored.has(keys[phase]);
  }

  private async look(): Promise<void> {
    if (this.home.isAbandoned) throw new Error('Interrupted.');
    const { db } = await this.home.client.backend.services();
    const seen = await db
      .execute<Look>(sql`
        select status, error, (
          select json_object_agg(key, md5(value::text)) from (
            select concat_ws('/', kind, nullif(key, '')) as key, value from aeb.results
            where run_id = id and kind not in ${UNFINISHED_GENERATION}
            union all select search || ' ' || generation, summary from aeb.generations where run_id = id
          ) results
        ) as rows from aeb.runs where id = ${this.handle.id}`)
      .catch((error: unknown) => (isOutage(error) ? null : Promise.reject(error)));
    if (!seen) return;
    if (seen.length === 0) throw new Error('The run was acknowledged, and is gone.');
    const [{ status, error, rows }] = seen;
    const [work, statusBefore] = [this.work, this.status];
    for (const [key, hash] of this.stored) {
      if (rows?.[key] !== hash) throw new Error(`The stored result "${key}" was lost or rewritten.`);
    }
    for (const [key, hash] of Object.entries(rows ?? {})) this.stored.set(key, hash);
    for (const file of filesUnder(join(this.home.store, 'work'))) {
      const step = Number(/-(\d+)\.pt$/.exec(file)?.[1] ?? 0);
      if (step > (this.trainedSteps.get(dirname(file)) ?? 0)) this.trainedSteps.set(dirname(file), step);
    }
    [this.status, this.error] = [status, error];
    if (this.work > work || status !== statusBefore) this.movedAt = Date.now();
    while (this.workAtStage.length <= this.stage) this.workAtStage.push(this.work);
  }
}
