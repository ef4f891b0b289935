import type { Lab } from '../../activities/jobs/lab.js';
import { measure } from '../../activities/jobs/measure.js';
import { prepare } from '../../activities/jobs/prepare.js';
import { cleanPass } from '../../activities/jobs/scoring.js';
import { loadConfig } from '../../client/config-file.js';
import { checkedRequest } from '../../client/request.js';
import { range, ranked } from '../../core/collections.js';
import type { SearchConfig } from '../../core/config.js';
import { parseConfig } from '../../core/config-check.js';
import { type Candidate, provenRate, type SearchSpace } from '../../core/evolution/candidate.js';
import type { OperatorSpec } from '../../core/operator.js';
import { meanFlipRate } from '../../core/outcomes.js';
import type { Recipe } from '../../core/recipe.js';
import { type Baseline, type Hash, isHeldOut, samplesOf, searchSamples } from '../../core/target.js';

const RULES = { minFidelity: 0.9, exclude: ['geometry'] };

export interface Prepared {
  baseline: Hash;
  operators: OperatorSpec[];
}

/** What a run's preparation does for one model. */
export async function prepareModel(lab: Lab, { model, data }: { model: string; data: string }): Promise<Prepared> {
  const config = await loadConfig({ config: { search: RULES }, models: [model], data: [data] });
  const { prepared } = await prepare(lab, await checkedRequest(config, lab), () => {});
  const [target] = prepared.targets;
  const { keys, labels } = (await lab.samples(target)).dataset.index;
  const outputOf = new Map(target.outputOf);
  const baseline: Baseline = {
    target,
    keys,
    heldOut: keys.map((key) => isHeldOut(key, config.data.splitSeed)),
    labels: labels.map((label) => outputOf.get(label) as number),
    ...(await cleanPass(lab, { target, samples: range(keys.length) })),
  };
  return { baseline: await lab.store.putJson(baseline), operators: prepared.operators };
}

export interface Contest {
  models: Prepared[];
  seed: number;
  /** The budgets at which a method has to name its best. */
  checkpoints: number[];
  confirmSamples: number;
  /** Confirms on search samples that no search reaches, and so leaves the held-out ones unseen. */
  tuning: boolean;
}

/** What a method would report after so many queries. */
export interface Standing {
  budget: number;
  queries: number;
  description: string;
  /** On the confirmation samples. */
  flipRate: number;
}

/** What all methods share: the targets, the gate, the order of the search samples and the confirmation. */
export class Arena {
  readonly minFidelity = RULES.minFidelity;
  readonly hashes: Hash[];
  readonly order: number[];
  readonly confirmation: number[];
  private readonly confirmed = new Map<string, number>();

  private constructor(
    readonly lab: Lab,
    readonly contest: Contest,
    readonly baselines: Baseline[],
  ) {
    this.hashes = contest.models.map(({ baseline }) => baseline);
    this.order = searchSamples(baselines, contest.seed);
    const unseen = contest.tuning ? this.order.toReversed() : samplesOf(baselines[0], 'held-out', 0);
    this.confirmation = unseen.slice(0, contest.confirmSamples);
  }

  static async open(lab: Lab, contest: Contest): Promise<Arena> {
    return new Arena(lab, contest, await Promise.all(contest.models.map(({ baseline }) => lab.baseline(baseline))));
  }

  space(settings: Partial<SearchConfig>): SearchSpace {
    const { search } = parseConfig(
      { models: [{ path: 'any' }], data: { test: 'any' }, search: { ...RULES, ...settings } },
      {},
    );
    const { seed, models } = this.contest;
    const labels = [...new Set(this.baselines[0].labels)];
    return {
      settings: search,
      seed,
      operators: models[0].operators,
      labels,
      targets: models.length,
      samples: this.order.length,
    };
  }

  async flipRate(recipe: Recipe, samples: number[]): Promise<number> {
    const { hashes: baselines, minFidelity } = this;
    const order = { baselines, recipe, samples, seed: this.contest.seed, minFidelity, includeWrong: false };
    return meanFlipRate((await measure(this.lab, order)).outcomes, this.baselines);
  }

  /** Every method names its best by one rule, which takes no further query. */
  confirmBest(candidates: Candidate[]): Promise<Pick<Standing, 'description' | 'flipRate'>> {
    const whole = candidates.filter(({ partial }) => !partial);
    return this.confirm(ranked(whole, provenRate)[0]?.recipe);
  }

  async confirm(recipe: Recipe | undefined): Promise<Pick<Standing, 'description' | 'flipRate'>> {
    if (!recipe) return { description: 'nothing', flipRate: 0 };
    const key = JSON.stringify(recipe);
    const flipRate = this.confirmed.get(key) ?? (await this.flipRate(recipe, this.confirmation));
    this.confirmed.set(key, flipRate);
    const { operators } = await this.lab.samples(this.baselines[0].target);
    return { description: operators.describe(recipe.steps), flipRate };
  }
}
