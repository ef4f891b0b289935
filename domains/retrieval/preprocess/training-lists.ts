import { type Feeds, prefixed } from '../../../core/samples/target.js';
import { range } from '../../../core/util/arrays.js';
import { Random } from '../../../core/util/random.js';
import { isRelevant } from '../../../tasks/ranking/lists.js';
import type { Predictor, TrainingBatch } from '../../domain.js';
import type { Texts } from '../../text/view.js';
import type { Query } from '../query.js';

/** A training list has one relevant document, the attacked ones, and this many other irrelevant ones. */
const UNATTACKED_NEGATIVES = 1;

function indices(values: number[]): Feeds[string] {
  return { data: BigInt64Array.from(values, BigInt), shape: [values.length] };
}

/** The places of the candidates that train, the relevant one first. */
function trainingList({ candidates }: Query, random: Random): number[] {
  const places = random.shuffled(range(candidates.length));
  const irrelevant = places.filter((place) => !isRelevant(candidates[place]));
  return [
    places.find((place) => isRelevant(candidates[place])) as number,
    ...irrelevant.filter((place) => candidates[place].attacked),
    ...irrelevant.filter((place) => !candidates[place].attacked).slice(0, UNATTACKED_NEGATIVES),
  ];
}

/** The trainer's frame of lists. A view holds only the documents that it changes. */
export function listFrame({ clean, changed }: TrainingBatch<Query>, pairs: Pick<Predictor<Texts>, 'encode'>): Feeds {
  // A query meets other documents in another batch, and the same ones in every arm.
  const random = new Random('lists', ...clean.map(({ text }) => text));
  const lists = clean.map((query) => trainingList(query, random));
  const rows = lists.flatMap((places, query) => places.map((place) => ({ query, place })));
  const pairAt = (queries: Query[], row: number): Texts => {
    const { text, candidates } = queries[rows[row].query];
    return [text, candidates[rows[row].place].text];
  };
  const views = changed.flatMap((queries) => {
    const replaces = range(rows.length).filter(
      (row) => rows[row].query < queries.length && pairAt(queries, row)[1] !== pairAt(clean, row)[1],
    );
    if (replaces.length === 0) return [];
    return [{ ...pairs.encode(replaces.map((row) => pairAt(queries, row))), replaces: indices(replaces) }];
  });
  return Object.assign(
    { lists: indices(lists.map(({ length }) => length)) },
    prefixed('clean', pairs.encode(range(rows.length).map((row) => pairAt(clean, row)))),
    ...views.map((view, number) => prefixed(`view/${number}`, view)),
  );
}

export async function listProbe(queries: Query[], pairs: Predictor<Texts>): Promise<Feeds> {
  const some = queries.flatMap(({ text, candidates }) => candidates.slice(0, 2).map((each) => [text, each.text]));
  const rows = await pairs.rows(some);
  const expected = { data: Float32Array.from(rows.flatMap((row) => [...row])), shape: [rows.length, rows[0].length] };
  return { ...prefixed('clean', pairs.encode(some)), expected };
}
