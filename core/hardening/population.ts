// Recipes that evolve while a model trains: ageing evolution (Real et al., 2019), with a population for each family.
import type { Step } from '../recipes/operator.js';
import { familiesOf, type Recipe } from '../recipes/recipe.js';
import { isNearAny } from '../search/neighbours.js';
import { range, ranked, sum } from '../util/arrays.js';
import type { Random } from '../util/random.js';
import { drawSteps, familiesIn, mutateSteps, type RecipeSpace } from './variation.js';

interface Member {
  steps: Step[];
  /** The confidence in the truth that a sample loses under it, from 0 to 1. */
  fitness: number;
}

/** By family, the oldest first. A member leaves by age alone, since the model soon learns to bear it. */
export type Population = Record<string, Member[]>;

/** A recipe that a few samples of one batch get. */
export interface Child {
  family: string;
  steps: Step[];
  parentFitness?: number;
}

export interface TrainingSpace extends RecipeSpace {
  /** Nothing like these is drawn. */
  rejected: Recipe[];
  /** The rest of the recipes are new draws, which is how a family finds what none of its members is near. */
  evolvedShare: number;
}

const FAMILY_SIZE = 16;
const TOURNAMENT = 6;
/** A score from a few samples is mostly noise, so this much of a child's fitness is its parent's. */
const INHERITED = 0.5;
/** A family is drawn in proportion to this power of its mean fitness. */
const FAMILY_POWER = 3;
const LEAST_FITNESS = 0.01;
/** High enough for a search's finalist to be bred from until its children have scores. */
const SEED_FITNESS = 0.4;
const TRIES = 20;

/** `finalists` come best first. Each joins the families of all its steps. */
export function seedPopulation(finalists: Recipe[], { operators }: RecipeSpace): Population {
  const membersOf = (family: string): Member[] =>
    finalists
      .filter((recipe) => familiesOf(recipe, operators).includes(family))
      .slice(0, FAMILY_SIZE)
      .map(({ steps }) => ({ steps, fitness: SEED_FITNESS }))
      .reverse();
  return Object.fromEntries(familiesIn(operators).map((family) => [family, membersOf(family)]));
}

/** For a training without scores, in which an empty family would stay so and take most of the draws. */
export function withoutEmptyFamilies(population: Population): Population | null {
  const filled = Object.entries(population).filter(([, members]) => members.length > 0);
  return filled.length > 0 ? Object.fromEntries(filled) : null;
}

/** A family without members goes first, since nothing is known of it. */
function weightOf(members: Member[]): number {
  if (members.length === 0) return 1;
  return Math.max(LEAST_FITNESS, sum(members.map(({ fitness }) => fitness)) / members.length) ** FAMILY_POWER;
}

function propose(population: Population | null, space: TrainingSpace, random: Random): Child {
  if (!population || !random.chance(space.evolvedShare)) {
    const family = random.pick(familiesIn(space.operators));
    return { family, steps: drawSteps(family, space, random) };
  }
  const select = (): { family: string; parent?: Member } => {
    const family = random.weighted(Object.keys(population), (each) => weightOf(population[each]));
    const entrants = population[family].length > 0 ? range(TOURNAMENT).map(() => random.pick(population[family])) : [];
    return { family, parent: ranked(entrants, ({ fitness }) => fitness)[0] };
  };
  const { family, parent } = select();
  if (!parent) return { family, steps: drawSteps(family, space, random) };
  const steps = mutateSteps(parent.steps, select().parent?.steps ?? [], family, space, random);
  return { family, steps, parentFitness: parent.fitness };
}

/** Without a population it is a random recipe: the same draw, and no selection. Its steps are empty if all are rejected. */
export function breed(population: Population | null, space: TrainingSpace, random: Random): Child {
  for (let tries = 1; ; tries++) {
    const child = propose(population, space, random);
    if (!isNearAny(child, space.rejected, space.operators)) return child;
    if (tries === TRIES) return { family: child.family, steps: [] };
  }
}

/** Each child joins its family with its score, and pushes the oldest member out. */
export function withChildren(population: Population, children: Child[], scores: number[]): Population {
  const next = { ...population };
  for (const [i, { family, steps, parentFitness = scores[i] }] of children.entries()) {
    if (steps.length === 0) continue;
    const fitness = Number((INHERITED * parentFitness + (1 - INHERITED) * scores[i]).toFixed(4));
    next[family] = [...next[family], { steps, fitness }].slice(-FAMILY_SIZE);
  }
  return next;
}
