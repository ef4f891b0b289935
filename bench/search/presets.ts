import type { SearchConfig } from '../../core/config/schema.js';
import { strongestSteps } from '../../core/recipes/corners.js';
import { type Recipe, recipeId } from '../../core/recipes/recipe.js';
import { figuresOf, flipsOf } from '../../core/samples/outcomes.js';
import { type Candidate, provenRate } from '../../core/search/candidate.js';
import type { Trial, TrialResult } from '../../core/search/racing/trials.js';
import { firstTrial } from '../../core/search/racing/trials.js';
import { ask, beginSearch, isFinished, tell } from '../../core/search/scheduler.js';
import type { SearchSpace } from '../../core/search/space.js';
import { ranked } from '../../core/util/arrays.js';
import { Random } from '../../core/util/random.js';
import type { Engine } from '../../engine/engine.js';
import { Evaluator, type Experiment } from './evaluator.js';
import { scoreTrial } from './evolver.js';

/** The two peers get the product's racing and repair, and differ from it only in where recipes come from. */
export const PRESET_METHODS = {
  evolver: {},
  'random with repair': { strategy: 'random', repair: true },
  'corner grid': { strategy: 'random', repair: true },
} satisfies Record<string, Partial<SearchConfig>>;
export type PresetMethod = keyof typeof PRESET_METHODS;

export interface PresetResult {
  description: string;
  queries: number;
  validShare: number;
  /** For each held-out sample, 1 or 0. */
  hits: number[];
  eligible: number[];
}

/** Each operator at each of its ends, and then corners of two or more operators, in a random order and each once. */
function* cornerGrid({ operators, settings, seed }: SearchSpace): Generator<Recipe, never> {
  const choices = operators.map(strongestSteps);
  yield* choices.flat().map((step) => ({ steps: [step] }));
  const random = new Random('grid', seed);
  const seen = new Set<string>();
  for (;;) {
    const kept = new Set(random.shuffled(choices).slice(0, 2 + random.int(settings.maxLength - 1)));
    const recipe = { steps: choices.filter((steps) => kept.has(steps)).map((steps) => random.pick(steps)) };
    if (!seen.has(recipeId(recipe))) yield recipe;
    seen.add(recipeId(recipe));
  }
}

async function candidatesOf(
  evaluator: Evaluator,
  method: PresetMethod,
): Promise<{ all: Candidate[]; queries: number }> {
  const space = evaluator.space({ ...PRESET_METHODS[method], queries: evaluator.experiment.checkpoints[0] });
  const grid = cornerGrid(space);
  let state = beginSearch(space, [], []);
  while (!isFinished(state, space)) {
    const { queries, generation } = state;
    const fromGrid = (trial: Trial): Trial =>
      method === 'corner grid' && trial.offspring.id.startsWith(`${generation + 1}.`)
        ? firstTrial({ ...trial.offspring, recipe: grid.next().value }, undefined, queries, space)
        : trial;
    const trials = ask(state, space).map(fromGrid);
    const results: TrialResult[] = [];
    for (const trial of trials) results.push(await scoreTrial(evaluator, trial));
    state = tell(state, trials, results, space).state;
  }
  return { all: state.candidates, queries: state.queries };
}

/** One search. Every method names its best by the same rule, and that one is measured on held-out samples. */
export async function searchPreset(
  engine: Engine,
  order: { experiment: Experiment; method: PresetMethod },
): Promise<PresetResult> {
  const evaluator = await Evaluator.open(engine, order.experiment);
  const { all, queries } = await candidatesOf(evaluator, order.method);
  const [{ recipe }] = ranked(all, provenRate);
  const [outcomes] = await evaluator.outcomes(recipe, evaluator.confirmation);
  const [baseline] = evaluator.baselines;
  const { operators } = await engine.datasets.open(baseline.target);
  const { hits, eligible } = flipsOf(outcomes, baseline);
  const validShare = figuresOf(outcomes, baseline).valid?.value ?? 0;
  return { description: operators.describe(recipe.steps), queries, validShare, hits, eligible };
}
