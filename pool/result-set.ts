import { type Estimates, estimateScores, type SavedSubset } from './compression/estimate.js';
import type { Compression, CompressionRequest } from './compression/index.js';
import { type ScoreMatrix, scoreMatrixOf } from './compression/matrix.js';
import { subsetFrom } from './compression/subset-file.js';
import { type Ranking, rankModels } from './ranking/index.js';
import type { Method } from './ranking/methods.js';
import { type NextSamples, nextSamples } from './ranking/next.js';
import type { Query } from './results/query.js';
import type { Results } from './results/results.js';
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

/** What can be asked of per-sample results, in files or in the pool. `Extra` is what else may select them. */
export abstract class ResultSet<Extra = unknown> {
  async rank(options: RankOptions & Partial<Extra> = {}): Promise<Leaderboard> {
    const { results, query, examples, warnings } = await this.select(options);
    const ranking = rankModels(results, options.method);
    return { ...ranking, warnings: [...warnings, ...ranking.warnings], query, examples };
  }

  async next(options: NextOptions & Partial<Extra>): Promise<NextSamples> {
    const { results } = await this.select(options);
    return nextSamples(results, options.model.trim().normalize('NFC'), options.count ?? 20);
  }

  async compress(options: CompressOptions & Partial<Extra>): Promise<Compression> {
    const { size, seed = 0 } = options;
    const { results, warnings } = await this.select(options);
    const matrix = scoreMatrixOf(results, size);
    return this.compressMatrix({ ...matrix, warnings: [...warnings, ...matrix.warnings] }, { size, seed });
  }

  async estimate(given: string | SavedSubset): Promise<Estimates> {
    const subset = await subsetFrom(given);
    return estimateScores(subset, await this.resultsOn(subset));
  }

  protected abstract select(query: Query & Partial<Extra>): Promise<Selection>;
  protected abstract compressMatrix(matrix: ScoreMatrix, request: CompressionRequest): Promise<Compression>;
  protected abstract resultsOn(subset: SavedSubset): Promise<Results>;
}
