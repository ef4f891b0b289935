// The questions that can be asked of a selection, whether it comes from files or from the pool.
import { type ScoreMatrix, scoreMatrixOf } from './compression/matrix.js';
import { type Ranking, rankModels } from './ranking/index.js';
import type { Method } from './ranking/methods.js';
import { type NextSamples, nextSamples } from './ranking/next.js';
import type { Query } from './results/query.js';
import type { Selection } from './select.js';

export interface RankOptions extends Query {
  /** Default: `irt` for results from 0 to 1, else `plackett-luce`. */
  method?: Method;
}

export interface NextOptions extends Query {
  model: string;
  /** Default: 20. */
  count?: number;
}

export interface CompressOptions extends Query {
  size: number;
  /** Default: 0. */
  seed?: number;
}

export interface Leaderboard extends Ranking {
  query: Query;
  examples: Selection['examples'];
}

export function leaderboardOf({ results, query, examples, warnings }: Selection, { method }: RankOptions): Leaderboard {
  const ranking = rankModels(results, method);
  return { ...ranking, warnings: [...warnings, ...ranking.warnings], query, examples };
}

export function nextOf({ results }: Selection, { model, count = 20 }: NextOptions): NextSamples {
  return nextSamples(results, model.trim().normalize('NFC'), count);
}

export function matrixOf({ results, warnings }: Selection, { size }: CompressOptions): ScoreMatrix {
  const matrix = scoreMatrixOf(results, size);
  return { ...matrix, warnings: [...warnings, ...matrix.warnings] };
}
