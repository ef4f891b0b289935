import type { Backend } from '../client/backend.js';
import type { Database } from '../db/database.js';
import { type Added, addToPool } from './add.js';
import {
  type CompressOptions,
  type Leaderboard,
  leaderboardOf,
  matrixOf,
  type NextOptions,
  nextOf,
  type RankOptions,
} from './answers.js';
import { compressDurably } from './compress.js';
import { type Estimates, estimateScores, type SavedSubset } from './compression/estimate.js';
import type { Compression } from './compression/index.js';
import { contentsOf, type PoolContents, type Removal, removeFromPool, savedQuery, saveQuery } from './db/contents.js';
import { storedEmbeddings, storeEmbeddings } from './db/embeddings.js';
import { loadResults } from './db/load.js';
import { subsetFrom } from './files.js';
import type { NextSamples } from './ranking/next.js';
import { checkedName, type ReadOptions } from './readers/options.js';
import { checkedQuery, type Query } from './results/query.js';
import { type Selection, select } from './select.js';

/** Starts from a saved query. Conditions given beside it replace its own. */
export interface Saved {
  saved?: string;
}

/** The pool of per-sample results in Postgres. */
export class ResultPool {
  constructor(private readonly backend: Backend) {}

  /** Each input is a file, a folder or the id of a run. Adding the same again changes nothing. */
  add(inputs: string | string[], options: ReadOptions = {}): Promise<Added> {
    return addToPool(this.backend, [inputs].flat(), options);
  }

  /** With `saveAs`, the query is saved under that name once it has given a ranking. */
  async rank(options: RankOptions & Saved & { saveAs?: string } = {}): Promise<Leaderboard> {
    const name = options.saveAs === undefined ? null : checkedName(options.saveAs, "query's name", '--save');
    const leaderboard = leaderboardOf(await this.select(options), options);
    if (name) await saveQuery(await this.db(), name, leaderboard.query);
    return leaderboard;
  }

  async next(options: NextOptions & Saved): Promise<NextSamples> {
    return nextOf(await this.select(options), options);
  }

  async compress(options: CompressOptions & Saved): Promise<Compression> {
    const matrix = matrixOf(await this.select(options), options);
    return compressDurably(this.backend, matrix, { size: options.size, seed: options.seed ?? 0 });
  }

  async estimate(given: string | SavedSubset): Promise<Estimates> {
    const subset = await subsetFrom(given);
    return estimateScores(subset, await loadResults(await this.db(), [...new Set(subset.sources)]));
  }

  async list(): Promise<PoolContents> {
    return contentsOf(await this.db());
  }

  async remove(removal: Removal): Promise<void> {
    return removeFromPool(await this.db(), removal);
  }

  private async db(): Promise<Database> {
    return (await this.backend.services()).db;
  }

  private async select(given: Query & Saved): Promise<Selection> {
    const base = given.saved === undefined ? {} : await savedQuery(await this.db(), given.saved);
    const query = checkedQuery({
      ...base,
      ...Object.fromEntries(Object.entries(given).filter(([, value]) => value !== undefined)),
    });
    const db = await this.db();
    return select(await loadResults(db, query.sources), query, {
      env: this.backend.env,
      log: this.backend.log,
      embeddings: {
        find: (keys) => storedEmbeddings(db, keys),
        keep: (keys, vectors) => storeEmbeddings(db, keys, vectors),
      },
    });
  }
}
