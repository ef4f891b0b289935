import { UserError } from '../core/util/errors.js';
import { type Compression, type CompressionRequest, compress } from './compression/index.js';
import type { ScoreMatrix } from './compression/matrix.js';
import type { ReadOptions } from './readers/context.js';
import { readFiles } from './readers/index.js';
import { ResultSet } from './result-set.js';
import { checkedQuery, type Query } from './results/query.js';
import type { Results } from './results/results.js';
import { type Selection, select } from './select.js';

/** Asks of files what `client.pool` asks of the pool, with no service running. */
export class ResultFiles extends ResultSet {
  constructor(
    private readonly paths: string | string[],
    private readonly options: ReadOptions & { log?: (line: string) => void } = {},
  ) {
    super();
  }

  protected async select(given: Query): Promise<Selection> {
    const query = checkedQuery(given);
    const paths = [this.paths].flat();
    if (paths.length === 0) throw new UserError('Name at least one file of results.');
    const { results, warnings } = await readFiles(paths, this.options);
    const selection = await select(results, query, { env: process.env, log: this.options.log ?? (() => {}) });
    return { ...selection, warnings: [...warnings, ...selection.warnings] };
  }

  protected async compressMatrix(matrix: ScoreMatrix, request: CompressionRequest): Promise<Compression> {
    return compress(matrix, request);
  }

  protected async resultsOn(): Promise<Results> {
    return (await this.select({})).results;
  }
}
