import type { Row } from '../../core/samples/scores.js';
import type { Feeds } from '../../core/samples/target.js';
import { UserError } from '../../core/util/errors.js';
import { hashOf } from '../../core/util/hash.js';
import { Recent } from '../../models/text/recent.js';
import type { Connection, MeasuredSample, MeasureValues, TrainingBatch } from '../domain.js';
import type { Texts } from '../text/change/rules.js';
import { rankingMeasures } from './metrics.js';
import { isRelevant, orderOf, type Query, ranksOf } from './query.js';
import { listFrame, listProbe } from './training.js';

/** About 40 MB. */
const KEPT_SCORES = 250_000;
/** Lets a tie between the two classes go the way that it goes in the list. */
const TIE_BREAK = 1e-9;

function pairsOf({ text, candidates }: Query): Texts[] {
  return candidates.map((candidate) => [text, candidate.text]);
}

/** The best relevant and the best irrelevant score. */
export function foldScores({ candidates }: Query, scores: number[]): Row {
  const order = orderOf(candidates, scores);
  const [relevant, irrelevant] = [true, false].map((wanted) =>
    order.findIndex((at) => isRelevant(candidates[at]) === wanted),
  );
  return Float64Array.of(scores[order[relevant]], scores[order[irrelevant]] + (irrelevant === 0 ? TIE_BREAK : 0));
}

/** A cross-encoder. It remembers the pairs that it has scored, so a changed query costs only its changed documents. */
export class Ranker implements Connection<Query> {
  private readonly known = new Recent<number>(KEPT_SCORES);

  constructor(
    private readonly pairs: Connection<Texts>,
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
    return lists.map((list) => list.map(({ key }) => this.known.set(key, found.get(key) as number)));
  }

  /** For each query, its candidates' ranks, from 1. */
  async ranks(queries: Query[]): Promise<number[][]> {
    return (await this.scores(queries)).map((scores, i) => ranksOf(queries[i].candidates, scores));
  }

  async rows(queries: Query[]): Promise<Row[]> {
    return (await this.scores(queries)).map((scores, i) => foldScores(queries[i], scores));
  }

  measure(samples: MeasuredSample<Query>[]): Promise<MeasureValues[]> {
    return this.compare(samples);
  }

  /** The ranking figures of queries, each clean or beside its attacked form. */
  async compare(samples: Pick<MeasuredSample<Query>, 'clean' | 'changed'>[]): Promise<MeasureValues[]> {
    const clean = await this.ranks(samples.map((sample) => sample.clean));
    const attacked = await this.ranks(samples.map((sample) => sample.changed ?? sample.clean));
    return rankingMeasures(
      samples.map(({ clean: query, changed }, i) => ({ query, clean: clean[i], attacked: changed && attacked[i] })),
    );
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
