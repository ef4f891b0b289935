import type { OperatorSpec, Step } from '../../core/recipes/operator.js';
import { type Recipe, scaleStep } from '../../core/recipes/recipe.js';
import { jitterStep, randomRecipe } from '../../core/search/variation/genome.js';
import { range } from '../../core/util/arrays.js';
import { Random } from '../../core/util/random.js';
import type { Operators } from '../../domains/domain.js';
import type { Ranker } from '../../domains/retrieval/preprocess/ranker.js';
import type { Query } from '../../domains/retrieval/query.js';

export interface Attacker {
  ranker: Ranker;
  operators: Operators<Query>;
  /** The first try for every document. */
  start: Recipe;
  tries: number;
  minFidelity: number;
  seed: number;
}

/** The other tries are new random recipes. */
const VARIED_SHARE = 0.6;

function nextTry(best: Step[], operators: OperatorSpec[], random: Random): Step[] {
  if (!random.chance(VARIED_SHARE)) return randomRecipe(operators, 2, random).steps;
  const strength = random.between(0.7, 1.4);
  return best.map((step) => scaleStep(jitterStep(step, 0.06, operators, random), strength, operators));
}

/** Climbs this model's score for one document, by varying the best valid recipe so far. */
async function promote(query: Query, place: number, attacker: Attacker): Promise<string> {
  const { ranker, operators, tries, minFidelity } = attacker;
  const alone = { ...query, candidates: [query.candidates[place]] };
  const random = new Random('attack', attacker.seed, query.id, place);
  const scoreOf = async (sample: Query): Promise<number> => (await ranker.scores([sample]))[0][0];
  let best = { sample: alone, score: await scoreOf(alone), recipe: attacker.start };
  for (const attempt of range(tries)) {
    const steps = attempt === 0 ? best.recipe.steps : nextTry(best.recipe.steps, operators.specs, random);
    const input = { sample: alone, label: '', seed: random.uint32(), sharedSeed: 0, donor: () => alone };
    const [sample] = await operators.apply([input], steps);
    const score = await scoreOf(sample);
    // The gate costs as much as the ranker, so it sees only the tries that gain.
    if (score > best.score && (await operators.change([input], steps))[0].fidelity >= minFidelity) {
      best = { sample, score, recipe: { steps } };
    }
  }
  return best.sample.candidates[0].text;
}

export async function attackQuery(query: Query, attacker: Attacker): Promise<Query> {
  const candidates = [];
  for (const [place, candidate] of query.candidates.entries()) {
    candidates.push(candidate.attacked ? { ...candidate, text: await promote(query, place, attacker) } : candidate);
  }
  return { ...query, candidates };
}
