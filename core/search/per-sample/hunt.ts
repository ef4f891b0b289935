import { type Gate, isGated } from '../../recipes/gate.js';
import type { Step } from '../../recipes/operator.js';
import { type Recipe, recipeId } from '../../recipes/recipe.js';
import { ranked } from '../../util/arrays.js';
import { Random } from '../../util/random.js';
import type { Lore } from '../ledger.js';
import { Moves } from '../moves.js';
import { isNearAny } from '../neighbours.js';
import { allowedLoss, repairToGate } from '../repair.js';
import { tournament } from '../selection.js';
import { editGreedily } from './greedy-edits.js';
import { type Answer, type Flip, Pursuit, type Quarry, type Querying } from './quarry.js';

export interface HuntRules {
  /** The search's best, in order. */
  recipes: Recipe[];
  rejected: Recipe[];
  lore: Lore;
  gate: Gate;
  maxLength: number;
  queriesPerSample: number;
}

export interface Hunted {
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

/** Tries recipes on one sample, each at the edge of the gate for that very sample, and breeds from the best. */
class RecipeHunt<Sample> {
  private best: { steps: Step[]; margin: number }[] = [];
  private readonly tried = new Set<string>();
  private misses = 0;

  constructor(
    private readonly pursuit: Pursuit<Sample>,
    private readonly rules: HuntRules,
  ) {}

  async *attempt(steps: Step[]): Querying<Sample, void> {
    const { pursuit } = this;
    const { lore, gate, rejected } = this.rules;
    if (pursuit.left === 0) return;
    this.misses++;
    if (isNearAny({ steps }, rejected, lore.operators)) return;
    const genome = { recipe: { steps }, headroom: 0, aim: AIM * allowedLoss(gate.minFidelity) };
    const fidelitiesOf = async (scaled: Recipe): Promise<number[]> => [
      (await pursuit.quarry.change(scaled.steps)).fidelity,
    ];
    const recipe = isGated(steps, gate)
      ? await repairToGate(genome, lore.operators, gate.minFidelity, fidelitiesOf)
      : genome.recipe;
    const id = recipeId(recipe);
    if (this.tried.has(id)) return;
    this.tried.add(id);
    const [margin] = yield* pursuit.attempt([{ ...(await pursuit.quarry.change(recipe.steps)), way: { recipe } }]);
    if (margin === null) return;
    this.misses = 0;
    this.best = ranked([{ steps: recipe.steps, margin }, ...this.best], (each) => -each.margin).slice(0, PARENTS);
  }

  async *evolve(): Querying<Sample, void> {
    const random = new Random('hunt', this.pursuit.quarry.seed);
    const moves = new Moves(this.rules.lore, this.rules.maxLength, random);
    while (this.pursuit.left > 0 && this.misses < MAX_MISSES) {
      const isNew = this.best.length === 0 || random.chance(NEWCOMER_SHARE);
      yield* this.attempt(isNew ? [moves.stepFor([])] : moves.mutation(tournament(this.best, 3, random).steps)());
    }
  }
}

/** Looks for one valid change that flips a sample: the archive's recipes, the domain's edits, then new recipes. */
export async function* hunt<Sample>(quarry: Quarry<Sample>, rules: HuntRules): Querying<Sample, Hunted> {
  const pursuit = new Pursuit(quarry, rules.gate, rules.queriesPerSample);
  const recipes = new RecipeHunt(pursuit, rules);
  const early = quarry.editor ? RECIPES_BEFORE_EDITS : 0;
  for (const { steps } of rules.recipes.slice(0, early)) yield* recipes.attempt(steps);
  if (quarry.editor && pursuit.left > 0) yield* editGreedily(pursuit, quarry.editor);
  for (const { steps } of rules.recipes.slice(early)) yield* recipes.attempt(steps);
  yield* recipes.evolve();
  return { queries: pursuit.queries, flip: pursuit.flip };
}

/** Runs hunts in step, so that the model sees their samples in batches. `answer` is told whose each sample is. */
export async function huntTogether<Sample>(
  hunts: Querying<Sample, Hunted>[],
  answer: (samples: Sample[], owners: number[]) => Promise<Answer[]>,
): Promise<Hunted[]> {
  const results: Hunted[] = [];
  let open = hunts.map((_, place) => ({ place, answers: [] as Answer[] }));
  while (open.length > 0) {
    const asking: { place: number; samples: Sample[] }[] = [];
    for (const { place, answers } of open) {
      const next = await hunts[place].next(answers);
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
