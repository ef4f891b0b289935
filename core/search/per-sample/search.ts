import { type Gate, isGated } from '../../recipes/gate.js';
import type { Step } from '../../recipes/operator.js';
import { type Recipe, recipeId } from '../../recipes/recipe.js';
import { ranked } from '../../util/arrays.js';
import { Random } from '../../util/random.js';
import { isNearAny } from '../neighbours.js';
import { tournament } from '../selection/parents.js';
import { Mutator } from '../variation/mutator.js';
import type { OperatorPriors } from '../variation/operator-stats.js';
import { allowedLoss, repairToGate } from '../variation/repair.js';
import { editGreedily } from './greedy-edits.js';
import { type Answer, type Flip, Oracle, type Querying, type SearchedSample } from './oracle.js';
import { searchSmallest } from './smallest.js';

export interface PerSampleSettings {
  /** The search's best, in order. */
  recipes: Recipe[];
  rejected: Recipe[];
  priors: OperatorPriors;
  gate: Gate;
  maxLength: number;
  queriesPerSample: number;
  /** Where a domain has few enough steps to try each, it is searched for its smallest flip first. */
  smallSteps?: Step[];
}

export interface PerSampleResult {
  queries: number;
  flip: Flip | null;
}

/** Where a domain has edits of its own, they do better than most of the archive. */
const RECIPES_BEFORE_EDITS = 3;
/** Of the allowed loss: a repair is only nearly exact, and must err on the valid side. */
const AIM = 0.95;
const PARENTS = 4;
const NEWCOMER_SHARE = 0.15;
/** A sample that so many recipes in a row cannot change validly is given up. */
const MAX_MISSES = 30;

/** Tries recipes on one sample, each at the edge of the gate for that very sample, and mutates the best. */
class RecipeSearch<Sample> {
  private best: { steps: Step[]; margin: number }[] = [];
  private readonly tried = new Set<string>();
  private misses = 0;

  constructor(
    private readonly oracle: Oracle<Sample>,
    private readonly settings: PerSampleSettings,
  ) {}

  async *attempt(steps: Step[]): Querying<Sample, void> {
    const { oracle } = this;
    const { priors, gate, rejected } = this.settings;
    if (oracle.left === 0) return;
    this.misses++;
    if (isNearAny({ steps }, rejected, priors.operators)) return;
    const genome = { recipe: { steps }, headroom: 0, aim: AIM * allowedLoss(gate.minFidelity) };
    const fidelitiesOf = async (scaled: Recipe): Promise<number[]> => [
      (await oracle.searched.change(scaled.steps)).fidelity,
    ];
    const recipe = isGated(steps, gate)
      ? await repairToGate(genome, priors.operators, gate.minFidelity, fidelitiesOf)
      : genome.recipe;
    const id = recipeId(recipe);
    if (this.tried.has(id)) return;
    this.tried.add(id);
    const [margin] = yield* oracle.attempt([{ ...(await oracle.searched.change(recipe.steps)), change: { recipe } }]);
    if (margin === null) return;
    this.misses = 0;
    this.best = ranked([{ steps: recipe.steps, margin }, ...this.best], (each) => -each.margin).slice(0, PARENTS);
  }

  async *evolve(): Querying<Sample, void> {
    const random = new Random('hunt', this.oracle.searched.seed);
    const mutator = new Mutator(this.settings.priors, this.settings.maxLength, random);
    while (this.oracle.left > 0 && this.misses < MAX_MISSES) {
      const isNew = this.best.length === 0 || random.chance(NEWCOMER_SHARE);
      yield* this.attempt(isNew ? [mutator.stepFor([])] : mutator.mutation(tournament(this.best, 3, random).steps)());
    }
  }
}

/** Looks for one valid change that flips a sample: the archive's recipes, the domain's edits, then new recipes. */
export async function* searchSample<Sample>(
  searched: SearchedSample<Sample>,
  settings: PerSampleSettings,
): Querying<Sample, PerSampleResult> {
  const oracle = new Oracle(searched, settings.gate, settings.queriesPerSample);
  const recipes = new RecipeSearch(oracle, settings);
  const { smallSteps, rejected, priors, maxLength } = settings;
  const allowed = smallSteps?.filter((step) => !isNearAny({ steps: [step] }, rejected, priors.operators));
  if (allowed) yield* searchSmallest(oracle, allowed, maxLength);
  const early = searched.editor ? RECIPES_BEFORE_EDITS : 0;
  for (const { steps } of settings.recipes.slice(0, early)) yield* recipes.attempt(steps);
  if (searched.editor && oracle.left > 0) yield* editGreedily(oracle, searched.editor);
  for (const { steps } of settings.recipes.slice(early)) yield* recipes.attempt(steps);
  yield* recipes.evolve();
  return { queries: oracle.queries, flip: oracle.flip };
}

/** Runs searches in step, so that the model sees their samples in batches. `answer` is told whose each sample is. */
export async function searchInBatches<Sample>(
  searches: Querying<Sample, PerSampleResult>[],
  answer: (samples: Sample[], owners: number[]) => Promise<Answer[]>,
): Promise<PerSampleResult[]> {
  const results: PerSampleResult[] = [];
  let open = searches.map((_, place) => ({ place, answers: [] as Answer[] }));
  while (open.length > 0) {
    const asking: { place: number; samples: Sample[] }[] = [];
    for (const { place, answers } of open) {
      const next = await searches[place].next(answers);
      if (next.done) results[place] = next.value;
      else asking.push({ place, samples: next.value });
    }
    const answers = await answer(
      asking.flatMap(({ samples }) => samples),
      asking.flatMap(({ place, samples }) => samples.map(() => place)),
    );
    open = asking.map(({ place, samples }) => ({ place, answers: answers.splice(0, samples.length) }));
  }
  return results;
}
