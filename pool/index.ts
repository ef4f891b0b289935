import { type Added, addToPool } from './add.js';
import type { SavedSubset } from './compression/estimate.js';
import type { Compression, CompressionRequest } from './compression/index.js';
import type { ScoreMatrix } from './compression/matrix.js';
import { contentsOf, type PoolContents, type Removal, removeFromPool, savedQuery, saveQuery } from './db/contents.js';
import { embeddingCache } from './db/embeddings.js';
import { loadResults } from './db/load.js';
import { checkedName, type ReadOptions } from './readers/context.js';
import { type Leaderboard, type RankOptions, ResultSet } from './result-set.js';
import { checkedQuery, type Query } from './results/query.js';
import type { Results } from './results/results.js';
import { type Selection, select } from './select.js';
import type { PoolServices } from './services.js';
import { compressInWorkflow } from './start-compression.js';

export interface FromSavedQuery {
  /** The name of a saved query to start from. Conditions given beside it replace its own. */
  saved?: string;
}

/** The pool of per-sample results in Postgres. */
export class ResultPool extends ResultSet<FromSavedQuery> {
  constructor(private readonly services: PoolServices) {
    super();
  }

  /** Each input is a file, a folder or the id of a run. Adding the same again changes nothing. */
  add(inputs: string | string[], options: ReadOptions = {}): Promise<Added> {
    return addToPool(this.services, [inputs].flat(), options);
  }

  /** With `saveAs`, the query is saved under that name once it has given a ranking. */
  override async rank(options: RankOptions & FromSavedQuery & { saveAs?: string } = {}): Promise<Leaderboard> {
    const name = options.saveAs === undefined ? null : checkedName(options.saveAs, "query's name", '--save');
    const leaderboard = await super.rank(options);
    if (name) await saveQuery(await this.services.db(), name, leaderboard.query);
    return leaderboard;
  }

  async list(): Promise<PoolContents> {
    return contentsOf(await this.services.db());
  }

  async remove(removal: Removal): Promise<void> {
    return removeFromPool(await this.services.db(), removal);
  }

  protected async select(given: Query & FromSavedQuery): Promise<Selection> {
    const { env, log } = this.services;
    const query = checkedQuery({
      ...(given.saved !== undefined && (await savedQuery(await this.services.db(), given.saved))),
      ...Object.fromEntries(Object.entries(given).filter(([, value]) => value !== undefined)),
    });
    const db = await this.services.db();
    return select(await loadResults(db, query.sources), query, { env, log, embeddings: embeddingCache(db) });
  }

  protected compressMatrix(matrix: ScoreMatrix, request: CompressionRequest): Promise<Compression> {
    return compressInWorkflow(this.services, matrix, request);
  }

  protected async resultsOn({ sources }: SavedSubset): Promise<Results> {
    return loadResults(await this.services.db(), [...new Set(sources)]);
  }
}
