import type { SearchConfig } from '../../core/config/schema.js';
import { samplesOf } from '../../core/samples/target.js';
import { finalistsOf } from '../../core/search/archive.js';
import { type Finalist, orderFinalists, prune } from '../../core/search/pruning.js';
import { costOf, type Trial, type TrialResult } from '../../core/search/racing/trials.js';
import { ask, beginSearch, isFinished, type SearchState, tell } from '../../core/search/scheduler.js';
import type { SearchSpace } from '../../core/search/space.js';
import { sum } from '../../core/util/arrays.js';
import { runTrial } from '../../engine/jobs/measure.js';
import type { Checkpoint, Evaluator } from './evaluator.js';

const FINALIST_SAMPLES = 500;

export interface Collected {
  families: number;
  /** The first challenge's. */
  flipRate: number;
}

export function scoreTrial(evaluator: Evaluator, trial: Trial): Promise<TrialResult> {
  const { engine, hashes: baselines, experiment } = evaluator;
  const samples = evaluator.order.slice(trial.from, trial.to);
  return runTrial(engine, {
    trial,
    baselines,
    samples,
    seed: experiment.seed,
    minFidelity: evaluator.minFidelityOf(trial.offspring.recipe),
    operators: experiment.models[0].operators,
  });
}

/** A run's collection: its finalists pruned and ordered, on further queries. */
async function collect(evaluator: Evaluator, state: SearchState, space: SearchSpace): Promise<Collected> {
  const samples = samplesOf(evaluator.baselines[0], 'search', 0).slice(0, FINALIST_SAMPLES);
  const pruned: Finalist[] = [];
  for (const { recipe } of finalistsOf(state.candidates, space, state.operatorStats)) {
    pruned.push(
      await prune(recipe, space.operators, async (shorter) => {
        const flipRate = await evaluator.flipRate(shorter, samples);
        return { flipRate, score: flipRate };
      }),
    );
  }
  const challenges = orderFinalists(pruned, [], space.operators);
  const { flipRate } = await evaluator.confirm(challenges[0]?.recipe);
  return { families: new Set(challenges.map(({ family }) => family)).size, flipRate };
}

/**
 * The product's own search. A budget changes nothing until it cuts a generation short, so one search serves all
 * checkpoints: at each, a branch ends exactly as a run with that budget would.
 */
export async function searchWith(
  evaluator: Evaluator,
  settings: Partial<SearchConfig>,
  collectAt?: number,
): Promise<{ reached: Checkpoint[]; collected?: Collected }> {
  const scored = new Map<string, TrialResult>();
  const advance = async (state: SearchState, trials: Trial[], space: SearchSpace): Promise<SearchState> => {
    const results: TrialResult[] = [];
    for (const trial of trials) {
      const key = JSON.stringify(trial);
      results.push(scored.get(key) ?? (await scoreTrial(evaluator, trial)));
      scored.set(key, results[results.length - 1]);
    }
    return tell(state, trials, results, space).state;
  };
  const endless = evaluator.space(settings);
  const reached: Checkpoint[] = [];
  let collected: Collected | undefined;
  let shared = beginSearch(endless, [], []);
  for (const budget of evaluator.experiment.checkpoints) {
    const capped = evaluator.space({ ...settings, queries: budget });
    while (!isFinished(shared, capped)) {
      const trials = ask(shared, endless);
      if (shared.queries + sum(trials.map((trial) => costOf(trial, endless))) > budget) break;
      shared = await advance(shared, trials, endless);
    }
    let branch = shared;
    while (!isFinished(branch, capped)) branch = await advance(branch, ask(branch, capped), capped);
    reached.push({ budget, queries: branch.queries, ...(await evaluator.confirmBest(branch.candidates)) });
    if (budget === collectAt) collected = await collect(evaluator, branch, capped);
  }
  return { reached, collected };
}
