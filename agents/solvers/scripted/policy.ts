import { toUnit } from '../../../core/recipes/recipe.js';
import { clamp, sum } from '../../../core/util/arrays.js';
import type { Random } from '../../../core/util/random.js';
import type { Family } from '../../families/family.js';

/** The replies that a scripted agent chooses among. */
export interface Replies {
  /** 0 to 1, as far as the prompt shows it. */
  difficulty: number;
  best: string;
  /** In the right format, without a look at the problem. */
  guess: string;
  /** In place of `best`, for an agent that tells others nothing. */
  withheld?: string;
}

/** Reads a prompt as any agent must; gives nothing if it is of another family. */
export type Policy = (prompt: string, random: Random) => Replies | undefined | Promise<Replies | undefined>;

/** The mean place, in their ranges, of the genes that could be read from a prompt. */
export function difficultyOf({ genes }: Pick<Family, 'genes'>, seen: Record<string, number>): number {
  const units = genes.filter(({ name }) => name in seen).map((gene) => clamp(toUnit(gene, seen[gene.name]), 0, 1));
  return sum(units) / units.length;
}

/** The first group of a pattern; empty if it does not match. */
export function captured(prompt: string, pattern: RegExp): string {
  return pattern.exec(prompt)?.[1] ?? '';
}
