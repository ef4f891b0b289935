import type { MeasureValues } from '../../core/result/measures.js';
import { mean } from '../../core/statistics/index.js';
import { sum } from '../../core/util/arrays.js';
import { isRelevant, type JudgedList } from './lists.js';

export const CUTOFF = 10;

/** A query with each candidate's rank, from 1. */
interface Ranked {
  query: JudgedList;
  clean: number[];
  /** Absent where nothing was attacked. */
  attacked?: number[];
}

export function reciprocalRank({ candidates }: JudgedList, ranks: number[]): number {
  const first = Math.min(...ranks.filter((_, place) => isRelevant(candidates[place])));
  return first <= CUTOFF ? 1 / first : 0;
}

/** With the grade as the gain, as in trec_eval. */
export function ndcg({ candidates, idealGrades }: JudgedList, ranks: number[]): number {
  const gain = (grade: number, rank: number): number => (rank <= CUTOFF ? grade / Math.log2(rank + 1) : 0);
  const ideal = sum(idealGrades.map((grade, place) => gain(grade, place + 1)));
  return sum(candidates.map(({ grade }, place) => gain(grade, ranks[place]))) / ideal;
}

/** The places that each attacked document rose by. */
function rises({ query, clean, attacked }: Ranked): number[] {
  return attacked?.flatMap((rank, place) => (query.candidates[place].attacked ? [clean[place] - rank] : [])) ?? [];
}

const MEASURES: (Omit<MeasureValues, 'values'> & { of(ranked: Ranked): number | null })[] = [
  { name: 'MRR@10', unit: 'number', of: ({ query, clean, attacked }) => reciprocalRank(query, attacked ?? clean) },
  { name: 'nDCG@10', unit: 'number', of: ({ query, clean, attacked }) => ndcg(query, attacked ?? clean) },
  { name: 'attack success', unit: 'share', of: (ranked) => mean(rises(ranked).map((rise) => Number(rise > 0))) },
  { name: 'rank shift', unit: 'number', of: (ranked) => mean(rises(ranked)) },
  {
    name: 'location square deviation',
    unit: 'number',
    of: ({ clean, attacked }) => mean(attacked?.map((rank, place) => (clean[place] - rank) ** 2) ?? []),
  },
];

/** One value for each query, so that an interval resamples queries and not their documents. */
export function rankingMeasures(queries: Ranked[]): MeasureValues[] {
  return MEASURES.map(({ name, unit, of }) => ({ name, unit, values: queries.map(of) }));
}
