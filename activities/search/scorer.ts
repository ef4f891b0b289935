import { minFidelityOf } from '../../core/recipes/gate.js';
import { eligibleSearchSamples, type Hash } from '../../core/samples/target.js';
import { addCounts } from '../../core/search/candidate.js';
import { costOf, type Trial, type TrialResult } from '../../core/search/racing/trials.js';
import { gateIn, type SearchSpace } from '../../core/search/space.js';
import { range, sum } from '../../core/util/arrays.js';
import { restoreOrder, splitByCost } from '../../core/util/load-balance.js';
import { kinds } from '../../db/kinds.js';
import type { Scored, TrialJob } from '../../engine/jobs/measure.js';
import { LoadCache } from '../../system/cache.js';
import type { RunContext } from '../context.js';
import type { Helpers } from './helpers.js';

const BATCHES_PER_PIECE = 4;
/** A longer job would outlast the time that a cancelled one is given to end. */
const JOB_SECONDS = 0.25;

/** A shorter one would take as long on its way to a helper and back. */
const HELPED_JOB_SECONDS = 0.02;

const sampleOrders = new LoadCache<number[]>(16);

/**
 * Scores a search's trials on this worker's processes and those of its helpers. A long trial is cut into pieces, so that many cores can share
 * it. The cuts are the same on every machine, and so is each batch that a model sees.
 */
export class Scorer {
  private helpers?: Helpers;

  private constructor(
    private readonly context: RunContext,
    readonly space: SearchSpace,
    private readonly baselines: Hash[],
    private readonly samples: number[],
    private readonly pieceSamples: number,
    /** On one core, with the change and its repair. It sizes jobs and shards, never results. */
    private secondsPerQuery: number,
  ) {}

  static async open(context: RunContext, search: string): Promise<Scorer> {
    const { space, firstPart, baselines: whole } = await context.results.need(kinds.searchPlan(search));
    const baselines = firstPart ?? whole;
    const { budget, secondsPerQuery } = await context.prepared();
    const samples = await sampleOrders.get(`${baselines} ${space.seed}`, async () =>
      eligibleSearchSamples(await context.baselines(baselines), space.seed),
    );
    return new Scorer(context, space, baselines, samples, BATCHES_PER_PIECE * budget.batch, secondsPerQuery);
  }

  /** Lets idle workers take jobs from here on, and returns how many processes there are then. */
  async callHelpers(): Promise<number> {
    const { helpers, processes, allProcesses } = this.context.services;
    // A late job is run twice, which an endpoint would charge for.
    const isRepeatable = (await this.context.baselines(this.baselines)).every(({ target }) => !target.firstAnswers);
    this.helpers = isRepeatable && (await allProcesses()) > processes.size ? helpers : undefined;
    await this.helpers?.call();
    return processes.size + (this.helpers?.processes ?? 0);
  }

  cut(trials: Trial[]): Trial[] {
    return trials.flatMap((trial) => this.piecesOf(trial));
  }

  /** Each trial's result, from those of all the pieces. */
  join(trials: Trial[], results: TrialResult[]): TrialResult[] {
    const rest = [...results];
    return trials.map((trial) => {
      const own = rest.splice(0, this.piecesOf(trial).length);
      return { ...own[0], counts: own.map(({ counts }) => counts).reduce(addCounts) };
    });
  }

  /** How long each is expected to take on one core. */
  secondsOf(pieces: Trial[]): number[] {
    return pieces.map((piece) => costOf(piece, this.space) * this.secondsPerQuery);
  }

  /** Corrects the expectation by how long these pieces took. */
  learn(pieces: Trial[], seconds: number): void {
    const queries = sum(pieces.map((piece) => costOf(piece, this.space)));
    if (queries > 0 && seconds > 0) this.secondsPerQuery = seconds / queries;
  }

  /** With `evenly`, each process gets one long job, as suits work that other work will follow. */
  async score(pieces: Trial[], evenly = false): Promise<Scored> {
    const { context, helpers } = this;
    const [expected, helping] = [this.secondsOf(pieces), helpers?.processes ?? 0];
    const workers = context.services.processes.size + helping;
    const shortest = helping > 0 ? HELPED_JOB_SECONDS : 0;
    const least = evenly ? Math.min(JOB_SECONDS, sum(expected) / workers) : shortest;
    const jobs = splitByCost(expected, { workers, least, most: JOB_SECONDS });
    const scored = await Promise.all(
      jobs.map((places) => {
        const orders = places.map((place) => this.orderFor(pieces[place]));
        const here = (): Promise<Scored> => context.job('runTrials', orders);
        return helpers && helping > 0
          ? helpers.score(orders, sum(places.map((place) => expected[place])), here)
          : here();
      }),
    );
    const results = scored.map((each) => each.results);
    return { results: restoreOrder(jobs, results), seconds: sum(scored.map(({ seconds }) => seconds)) };
  }

  /** Scores a whole generation. The processes work on each stage while the next is being made. */
  async scoreStages(stages: Iterable<Trial[]>): Promise<Scored & { trials: Trial[] }> {
    const trials: Trial[] = [];
    const scoring: Promise<Scored>[] = [];
    for (const stage of stages) {
      trials.push(...stage);
      const scored = this.score(this.cut(stage), scoring.length === 0);
      // It is awaited below, unless the next stage throws.
      scored.catch(() => {});
      scoring.push(scored);
    }
    const scored = await Promise.all(scoring);
    const seconds = sum(scored.map((each) => each.seconds));
    this.learn(this.cut(trials), seconds);
    const results = scored.flatMap((each) => each.results);
    return { trials, results: this.join(trials, results), seconds };
  }

  /** A trial that repairs its recipe stays whole, since all its samples must meet the one recipe. */
  private piecesOf(trial: Trial): Trial[] {
    const count = Math.ceil((trial.to - trial.from) / this.pieceSamples);
    if (trial.repair || count <= 1) return [trial];
    return range(count).map((piece) => {
      const from = trial.from + piece * this.pieceSamples;
      return { ...trial, from, to: Math.min(trial.to, from + this.pieceSamples) };
    });
  }

  private orderFor(trial: Trial): TrialJob {
    const { steps } = trial.offspring.recipe;
    return {
      trial,
      baselines: this.baselines,
      samples: this.samples.slice(trial.from, trial.to),
      seed: this.context.config.seed,
      minFidelity: minFidelityOf(steps, gateIn(this.space)),
      operators: this.space.operators.filter(({ name }) => steps.some(({ operator }) => operator === name)),
    };
  }
}
