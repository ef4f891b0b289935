import { UserError } from '../../core/util/errors.js';
import type { Vote } from './results.js';

/** Beyond this, fewer than one answer in 400 million is flipped, which protects nobody. */
const MAX_EPSILON = 20;

export function checkEpsilon(epsilon: number, where: string): number {
  if (epsilon > 0 && epsilon <= MAX_EPSILON) return epsilon;
  throw new UserError(`${where}: epsilon has to be above 0 and at most ${MAX_EPSILON}. A usual choice is 1.`);
}

export function flipChance(epsilon: number): number {
  return 1 / (1 + Math.exp(epsilon));
}

/**
 * Randomised response: 1 or 0. A tie is first settled by a fair coin, since reporting it would give it away.
 * `uniform` must be unpredictable for the answer to be private.
 */
export function randomise(outcome: number, epsilon: number, uniform: () => number): number {
  const answer = Number(uniform() < outcome);
  return uniform() < flipChance(epsilon) ? 1 - answer : answer;
}

/** `wins` is the true outcome on average, and so lies outside 0 to 1. `weight` falls as its noise grows. */
export function debias({ outcome, epsilon }: Pick<Vote, 'outcome' | 'epsilon'>): { wins: number; weight: number } {
  const flips = epsilon === null ? 0 : flipChance(epsilon);
  return { wins: (outcome - flips) / (1 - 2 * flips), weight: (1 - 2 * flips) ** 2 };
}
