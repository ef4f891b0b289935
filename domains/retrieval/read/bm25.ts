import { sum, tally } from '../../../core/util/arrays.js';
import { compareIds } from '../../../tasks/ranking/lists.js';
import { termsOf } from '../terms.js';
import type { Entry } from './entries.js';

/** Anserini's defaults. */
const K1 = 0.9;
const B = 0.4;

interface Term {
  queries: Set<number>;
  documents: number;
}

/** BM25 for a fixed set of queries. It keeps no index, so a corpus of any size can stream through it. */
export class Bm25 {
  private readonly terms = new Map<string, Term>();
  private documents = 0;
  private totalLength = 0;

  constructor(queries: string[]) {
    for (const [query, text] of queries.entries()) {
      for (const term of new Set(termsOf(text))) {
        const known = this.terms.get(term) ?? { queries: new Set(), documents: 0 };
        known.queries.add(query);
        this.terms.set(term, known);
      }
    }
  }

  /** Count every document before scoring any. */
  count(document: string): void {
    const terms = termsOf(document);
    this.documents++;
    this.totalLength += terms.length;
    for (const term of new Set(terms)) {
      const known = this.terms.get(term);
      if (known) known.documents++;
    }
  }

  score(document: string, query: number): number {
    return sum([...this.weights(document)].map(([{ queries }, weight]) => (queries.has(query) ? weight : 0)));
  }

  /** The document's score for each query that shares a term with it, by the query's place. */
  scores(document: string): Map<number, number> {
    const scores = new Map<number, number>();
    for (const [{ queries }, weight] of this.weights(document)) {
      for (const query of queries) scores.set(query, (scores.get(query) ?? 0) + weight);
    }
    return scores;
  }

  private *weights(document: string): Generator<[Term, number]> {
    const terms = termsOf(document);
    const saturation = K1 * (1 - B + (B * terms.length * this.documents) / this.totalLength);
    for (const [term, count] of tally(terms)) {
      const known = this.terms.get(term);
      if (!known) continue;
      const rarity = Math.log(1 + (this.documents - known.documents + 0.5) / (known.documents + 0.5));
      yield [known, (rarity * count) / (count + saturation)];
    }
  }
}

/** Keeps the best `depth` of what it is offered, best first, with ties by id. */
export class TopK<Item extends { id: string }> {
  private readonly kept: { item: Item; score: number }[] = [];

  constructor(private readonly depth: number) {}

  get items(): Item[] {
    return this.kept.map(({ item }) => item);
  }

  offer(item: Item, score: number): void {
    const { kept } = this;
    let at = kept.length;
    while (at > 0 && (score - kept[at - 1].score || compareIds(kept[at - 1].item.id, item.id)) > 0) at--;
    if (at >= this.depth) return;
    const same = kept.findIndex((each) => each.item.id === item.id);
    if (same >= 0 && same < at) return;
    if (same >= 0) kept.splice(same, 1);
    kept.splice(at, 0, { item, score });
    kept.length = Math.min(kept.length, this.depth);
  }
}

/** Each query's best documents, in two passes over the corpus. */
export async function searchCorpus(
  queries: string[],
  corpus: () => AsyncIterable<Entry>,
  depth: number,
): Promise<Entry[][]> {
  const bm25 = new Bm25(queries);
  for await (const { text } of corpus()) bm25.count(text);
  const best = queries.map(() => new TopK<Entry>(depth));
  for await (const document of corpus()) {
    for (const [query, score] of bm25.scores(document.text)) best[query].offer(document, score);
  }
  return best.map(({ items }) => items);
}
