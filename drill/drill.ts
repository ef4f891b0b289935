import { isDeepStrictEqual } from 'node:util';
import { withDeadline } from '../client/backend.js';
import type { StartOptions } from '../client/index.js';
import { waitUntil } from '../client/stack/processes.js';
import { deleteRuns } from '../client/storage/delete-runs.js';
import { collectGarbage } from '../client/storage/gc.js';
import { range } from '../core/util/arrays.js';
import { shortList } from '../core/util/format.js';
import { Random } from '../core/util/random.js';
import type { Home } from './home.js';
import { differences, type Outcome, outcomeOf } from './outcome.js';
import { dealOut, type Fault, inOrder, type Kind, type Phase, type Stage } from './plan.js';
import { STRIKES } from './strikes.js';
import { WatchedRun } from './watched-run.js';

const FAULTS_A_RUN = 7;
const MOST_DELAY_MS = 150;
/** A fault that the run slipped past is tried earlier in the next run, so many times. */
const MOST_MISSES = 4;
/** Runs at once take turns at the one trainer. */
const CROWD_PATIENCE_MS = 600_000;
const CLOSE_MS = 120_000;

export interface Struck {
  kind: Kind;
  phase: Phase;
}

/** Breaks copies of one run, and holds each against the unbroken one. A method throws at the first difference. */
export class Drill {
  readonly struck: Struck[] = [];
  /** The errors with which a run ended, and from which a retry reached the unbroken results. */
  readonly retriedErrors: string[] = [];
  brokenRuns = 0;
  private unbroken: Outcome = new Map();
  private workAtStage: number[] = [];
  private started = 0;

  constructor(
    private readonly options: StartOptions,
    private readonly stages: Stage[],
    private readonly log: (line: string) => void,
  ) {}

  async runUnbroken(home: Home): Promise<void> {
    const run = await this.start(home);
    await run.advance();
    const result = await run.handle.result();
    this.unbroken = await outcomeOf((await home.client.backend.services()).db, result);
    this.workAtStage = [...run.workAtStage, run.work];
    this.log(
      `${run.handle.id}: unbroken, with ${this.unbroken.size} results and the digest ${result.digest.slice(0, 12)}`,
    );
  }

  async runAtOnce(home: Home, count: number): Promise<void> {
    const runs = await Promise.all(range(count).map(() => this.start(home, CROWD_PATIENCE_MS)));
    await Promise.all(runs.map((run) => run.advance(undefined, 1000)));
    for (const run of runs) await this.check(run);
    this.log(`${home.name}: ${count} runs at once all ended as the unbroken one`);
  }

  /** As many runs, one after another, as it takes for each of the faults to strike. */
  async runBroken(home: Home, faults: Fault[]): Promise<void> {
    const misses = new Map<number, number>();
    for (let left = inOrder(faults); left.length > 0; ) {
      const [now, ...later] = dealOut(left, Math.ceil(left.length / FAULTS_A_RUN));
      const missed = await this.breakRun(home, now);
      for (const { kind, seed } of missed) {
        misses.set(seed, (misses.get(seed) ?? 0) + 1);
        if (Number(misses.get(seed)) > MOST_MISSES) throw new Error(`A ${kind} found no moment to strike.`);
      }
      left = inOrder([...later.flat(), ...missed.map((fault) => ({ ...fault, share: 0 }))]);
    }
  }

  private async start(home: Home, patienceMs?: number): Promise<WatchedRun> {
    if (home.isAbandoned) throw new Error('Interrupted.');
    const handle = await home.client.start({ ...this.options, id: `${home.name}-${++this.started}` });
    return new WatchedRun(home, handle, this.stages, patienceMs);
  }

  /** Returns the faults that did not strike. */
  private async breakRun(home: Home, faults: Fault[]): Promise<Fault[]> {
    const run = await this.start(home);
    const missed: Fault[] = [];
    for (const fault of faults) if (!(await this.strike(run, fault))) missed.push(fault);
    await run.advance();
    await this.check(run);
    this.brokenRuns++;
    this.retriedErrors.push(...run.failures);
    const errors = run.failures.map((message) => `, with a retry after "${message}"`).join('');
    this.log(`${run.handle.id}: ended as the unbroken run${errors}`);
    // The next run then has all its files to write again.
    await deleteRuns(home.client.backend, [run.handle.id]);
    await collectGarbage(home.client.backend, { graceMinutes: 0 });
    return missed;
  }

  private async strike(run: WatchedRun, { kind, stage, share, seed }: Fault): Promise<boolean> {
    const random = new Random('strike', seed);
    // These two are to meet every phase, so they neither wait long nor count in a later one.
    const isExact = kind === 'pause' || kind === 'cancel';
    const [from, to] = this.workAtStage.slice(stage);
    const due = from + Math.floor((to - from) * share * (isExact ? 0.5 : 1));
    await run.advance(() => run.stage > stage || (run.stage === stage && run.work >= due));
    const at = Date.now() + (isExact ? 0 : random.between(0, MOST_DELAY_MS));
    await run.advance(() => Date.now() >= at, 10);
    if (run.status === 'completed' || (isExact && run.stage > stage)) return false;

    const { phase } = this.stages[run.stage];
    const happened = await STRIKES[kind](run, random);
    if (happened === null) return false;
    this.struck.push({ kind, phase });
    this.log(`${run.handle.id}: ${kind}${this.stages.length > 1 ? ` in ${phase}` : ''}: ${happened}`);
    // The next fault is to meet a run at work, with its services back.
    for (const service of ['postgres', 'temporal', 'worker'] as const) await run.home.pidOf(service);
    await run.watch(() => true);
    const { work } = run;
    if (kind !== 'truncate') await run.advance(() => run.work > work);
    return true;
  }

  private async check({ home, handle, asked }: WatchedRun): Promise<void> {
    const services = await home.client.backend.services();
    const workflow = services.temporal.workflow.getHandle(handle.id);
    const isCompleted = (): Promise<boolean> =>
      withDeadline(services, () => workflow.describe()).then(
        ({ status }) => status.name === 'COMPLETED',
        () => false,
      );
    const problems = (await waitUntil(isCompleted, CLOSE_MS)) ? [] : ['its workflow has not completed'];
    const result = await handle.result();
    const recorded = result.changes.map(({ kind }) => kind);
    problems.push(
      ...differences(await outcomeOf(services.db, result), this.unbroken),
      ...(isDeepStrictEqual(recorded, asked) ? [] : [`it was asked [${asked}] and recorded [${recorded}]`]),
      ...(await handle.repair()).lost.map((hash) => `the artifact ${hash} is lost`),
      ...(await home.leftovers()).map((left) => `${left} is left`),
    );
    if (problems.length > 0) throw new Error(`${handle.id}: ${shortList(problems, 12)}.`);
  }
}
