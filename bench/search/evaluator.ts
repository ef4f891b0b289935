import { baselineOf } from '../../activities/measure/clean-pass.js';
import { checkedRequest } from '../../client/request.js';
import type { RunConfig, SearchConfig } from '../../core/config/schema.js';
import { gateOf, minFidelityOf } from '../../core/recipes/gate.js';
import type { OperatorSpec } from '../../core/recipes/operator.js';
import type { Recipe } from '../../core/recipes/recipe.js';
import type { Budget } from '../../core/run/budget.js';
import type { Outcomes } from '../../core/samples/outcomes.js';
import { meanFlipRate } from '../../core/samples/outcomes.js';
import { type Baseline, eligibleSearchSamples, type Hash, samplesOf } from '../../core/samples/target.js';
import { type Candidate, provenRate } from '../../core/search/candidate.js';
import type { SearchSpace } from '../../core/search/space.js';
import { range, ranked } from '../../core/util/arrays.js';
import { loadConfig } from '../../engine/config-file.js';
import type { Engine } from '../../engine/engine.js';
import { measure } from '../../engine/jobs/measure.js';
import { cleanPass } from '../../engine/jobs/scoring.js';
import { prepare } from '../../engine/prepare/prepare.js';
import { presentClasses } from '../../tasks/classes.js';

/** The part of a config that says what may be searched. */
export interface SearchLimits {
  conditions: string;
  search?: Partial<SearchConfig>;
}

export interface PreparedModel {
  baseline: Hash;
  operators: OperatorSpec[];
  /** With the defaults filled in. */
  config: RunConfig;
  budget: Budget;
}

/** What a run's preparation does for one model. */
export async function prepareModel(
  engine: Engine,
  { model, data, labels, limits }: { model: string; data: string; labels?: string; limits: SearchLimits },
): Promise<PreparedModel> {
  const config = await loadConfig({ config: { ...limits, data: { test: data, labels } }, models: [model] });
  const { prepared } = await prepare(engine, await checkedRequest(config, engine), () => {});
  const {
    targets: [target],
    operators,
    budget,
  } = prepared;
  const { index } = (await engine.datasets.open(target)).dataset;
  const clean = await cleanPass(engine, { target, samples: range(index.keys.length) });
  const baseline = await engine.store.putJson(baselineOf(target, index, [clean], config.data.splitSeed));
  return { baseline, operators, config, budget };
}

export interface Experiment {
  models: PreparedModel[];
  seed: number;
  /** The budgets at which a method has to name its best. */
  checkpoints: number[];
  confirmSamples: number;
  /** Confirms on search samples that no search reaches, and so leaves the held-out ones unseen. */
  tuning: boolean;
}

/** What a method would report after so many queries. */
export interface Checkpoint {
  budget: number;
  queries: number;
  description: string;
  /** On the confirmation samples. */
  flipRate: number;
}

/** What all methods share: the targets, the gate, the order of the search samples and the confirmation. */
export class Evaluator {
  readonly config: RunConfig;
  readonly hashes: Hash[];
  readonly order: number[];
  readonly confirmation: number[];
  private readonly confirmed = new Map<string, number>();

  private constructor(
    readonly engine: Engine,
    readonly experiment: Experiment,
    readonly baselines: Baseline[],
  ) {
    this.config = experiment.models[0].config;
    this.hashes = experiment.models.map(({ baseline }) => baseline);
    this.order = eligibleSearchSamples(baselines, experiment.seed);
    const unseen = experiment.tuning ? this.order.toReversed() : samplesOf(baselines[0], 'held-out', 0);
    this.confirmation = unseen.slice(0, experiment.confirmSamples);
  }

  static async open(engine: Engine, experiment: Experiment): Promise<Evaluator> {
    return new Evaluator(
      engine,
      experiment,
      await Promise.all(experiment.models.map(({ baseline }) => engine.baselines.open(baseline))),
    );
  }

  space(settings: Partial<SearchConfig>): SearchSpace {
    const { seed, models } = this.experiment;
    const labels = presentClasses(this.baselines[0]);
    return {
      settings: { ...this.config.search, ...settings },
      seed,
      operators: models[0].operators,
      labels,
      targets: models.length,
      samples: this.order.length,
    };
  }

  minFidelityOf({ steps }: Recipe): number {
    return minFidelityOf(steps, gateOf(this.config));
  }

  async outcomes(recipe: Recipe, samples: number[]): Promise<Outcomes[]> {
    const order = { baselines: this.hashes, recipe, samples, seed: this.experiment.seed, includeWrong: false };
    return (await measure(this.engine, { ...order, minFidelity: this.minFidelityOf(recipe) })).outcomes;
  }

  async flipRate(recipe: Recipe, samples: number[]): Promise<number> {
    return meanFlipRate(await this.outcomes(recipe, samples), this.baselines);
  }

  /** Every method names its best by one rule, which takes no further query. */
  confirmBest(candidates: Candidate[]): Promise<Pick<Checkpoint, 'description' | 'flipRate'>> {
    const whole = candidates.filter(({ partial }) => !partial);
    return this.confirm(ranked(whole, provenRate)[0]?.recipe);
  }

  async confirm(recipe: Recipe | undefined): Promise<Pick<Checkpoint, 'description' | 'flipRate'>> {
    if (!recipe) return { description: 'nothing', flipRate: 0 };
    const key = JSON.stringify(recipe);
    const flipRate = this.confirmed.get(key) ?? (await this.flipRate(recipe, this.confirmation));
    this.confirmed.set(key, flipRate);
    const { operators } = await this.engine.datasets.open(this.baselines[0].target);
    return { description: operators.describe(recipe.steps), flipRate };
  }
}
