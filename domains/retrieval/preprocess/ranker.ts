import { LRUCache } from 'lru-cache';
import type { Row } from '../../../core/samples/scores.js';
import type { Feeds } from '../../../core/samples/target.js';
import { UserError } from '../../../core/util/errors.js';
import { hashOf } from '../../../core/util/hash.js';
import { ranksOf } from '../../../tasks/ranking/lists.js';
import type { Predictor, TrainingBatch } from '../../domain.js';
import type { Texts } from '../../text/view.js';
import type { Query } from '../query.js';
import { listFrame, listProbe } from './training-lists.js';

/** About 40 MB. */
const KEPT_SCORES = 250_000;

function pairsOf({ text, candidates }: Query): Texts[] {
  return candidates.map((candidate) => [text, candidate.text]);
}

/** A cross-encoder. It remembers the pairs that it has scored, so a changed query costs only its changed documents. */
export class Ranker implements Predictor<Query> {
  private readonly known = new LRUCache<string, number>({ max: KEPT_SCORES });

  constructor(
    private readonly pairs: Predictor<Texts>,
    private readonly name: string,
  ) {}

  /** For each query, its candidates' scores. */
  async scores(queries: Query[]): Promise<number[][]> {
    const lists = queries.map((query) => pairsOf(query).map((pair) => ({ pair, key: hashOf(pair) })));
    const found = new Map(lists.flat().map(({ key }) => [key, this.known.get(key)]));
    const missing = new Map(
      lists.flat().flatMap(({ key, pair }) => (found.get(key) === undefined ? [[key, pair]] : [])),
    );
    const rows = await this.pairs.rows([...missing.values()]);
    for (const [i, key] of [...missing.keys()].entries()) found.set(key, this.scoreOf(rows[i]));
    for (const [key, score] of found) this.known.set(key, score);
    return lists.map((list) => list.map(({ key }) => found.get(key) as number));
  }

  /** For each query, its candidates' ranks, from 1. */
  async ranks(queries: Query[]): Promise<number[][]> {
    return (await this.scores(queries)).map((scores, i) => ranksOf(queries[i].candidates, scores));
  }

  async rows(queries: Query[]): Promise<Row[]> {
    return (await this.scores(queries)).map((scores) => Float64Array.from(scores));
  }

  encode(queries: Query[]): Feeds {
    return this.pairs.encode(queries.flatMap(pairsOf));
  }

  frame(batch: TrainingBatch<Query>): Feeds {
    return listFrame(batch, this.pairs);
  }

  probe(queries: Query[]): Promise<Feeds> {
    return listProbe(queries, this.pairs);
  }

  /** A model with two classes gives irrelevant, then relevant. */
  private scoreOf(row: Row): number {
    if (row.length > 2) {
      throw new UserError(
        `${this.name} gives ${row.length} values for a query and a document, and a ranker gives one score, or two ` +
          'classes. Name a cross-encoder, such as cross-encoder/ms-marco-MiniLM-L6-v2, or its score in "output".',
      );
    }
    const score = row.length === 1 ? row[0] : row[1] - row[0];
    if (Number.isFinite(score)) return score;
    throw new UserError(`${this.name} gives a document the score ${score}, which has no rank. Export it in float32.`);
  }
}
