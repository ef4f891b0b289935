import type { HardenConfig } from '../config/schema.js';
import type { OperatorSpec, Step } from '../recipes/operator.js';
import { type Recipe, scaleStep } from '../recipes/recipe.js';
import type { StopReason } from '../result/schema.js';
import { isNearAny } from '../search/neighbours.js';
import { jitterStep, randomRecipe } from '../search/variation/genome.js';
import { range } from '../util/arrays.js';
import type { Random } from '../util/random.js';

/** What training draws its changes from. */
export interface Curriculum {
  /** Each round's finalists, which hold the best of every family; the latest round first. */
  rounds: Recipe[][];
  /** The rest of the changes are random recipes. */
  evolvedShare: number;
  operators: OperatorSpec[];
  rejected?: Recipe[];
}

/** Each earlier round is drawn from this much as often as the one after it. */
const ROUND_DECAY = 0.6;
const RANDOM_LENGTH = 2;
/** A model that saw only the exact recipes would be broken by their neighbours. */
const JITTER = 0.06;
const STRENGTH = { min: 0.7, max: 1.4 };

const TRIES = 20;

/** A random recipe, unless it is like one that a person has rejected. */
function randomSteps({ operators, rejected = [] }: Curriculum, random: Random): Step[] {
  for (let tries = 0; tries < TRIES; tries++) {
    const recipe = randomRecipe(operators, RANDOM_LENGTH, random);
    if (!isNearAny(recipe, rejected, operators)) return recipe.steps;
  }
  return [];
}

/** Evolved recipes come varied, and the better ones of a round more often. */
export function drawTrainingSteps(curriculum: Curriculum, random: Random): Step[] {
  const { rounds, evolvedShare, operators } = curriculum;
  const filled = rounds.filter((recipes) => recipes.length > 0);
  if (filled.length === 0 || !random.chance(evolvedShare)) return randomSteps(curriculum, random);
  let age = 0;
  while (random.chance(ROUND_DECAY)) age++;
  const recipes = filled[age % filled.length];
  const { steps } = recipes[Math.min(random.int(recipes.length), random.int(recipes.length))];
  const strength = random.between(STRENGTH.min, STRENGTH.max);
  return steps.map((step) => scaleStep(jitterStep(step, JITTER, operators, random), strength, operators));
}

/**
 * Why the race ends after its latest search, or null if it goes on. `flipRates` has each search's best so far, on
 * the search split.
 */
export function stopReason(harden: HardenConfig, flipRates: number[], workedSeconds: number): StopReason | null {
  const trained = flipRates.length - 1;
  if (trained >= harden.rounds) return 'rounds';
  if (trained > 0 && workedSeconds >= (harden.maxMinutes ?? Infinity) * 60) return 'time';
  if (trained < harden.patience) return null;
  const [before, since] = [flipRates.slice(0, -harden.patience), flipRates.slice(-harden.patience)];
  return Math.min(...before) - Math.min(...since) < harden.minGain ? 'plateau' : null;
}

export function stepsPerRound(harden: HardenConfig, trainSamples: number): number {
  return Math.max(1, Math.round((harden.epochsPerRound * trainSamples) / harden.batchSize));
}

/** A drop of exactly the allowance passes, although in floats 0.92 - 0.9 exceeds 0.02. */
export function keepsAccuracy(cleanDrop: number, maxCleanDrop: number): boolean {
  return cleanDrop <= maxCleanDrop + 1e-9;
}

/** Halved for each round that was rolled back, since a rate that was too harsh once would be so again. */
export function learningRateAfter(harden: HardenConfig, earlier: { kept: boolean }[]): number {
  return harden.learningRate / 2 ** earlier.filter(({ kept }) => !kept).length;
}

/** The cost of the matrix grows with the square of this. */
const MOST_MATRIX_ROUNDS = 8;

/** The rounds whose models meet each other's challenges: evenly spaced from the first to the last. */
export function matrixRounds(rounds: number): number[] {
  const size = Math.min(MOST_MATRIX_ROUNDS, rounds);
  return range(size).map((i) => 1 + Math.round((i * (rounds - 1)) / Math.max(1, size - 1)));
}
