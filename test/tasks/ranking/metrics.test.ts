import fc from 'fast-check';
import { expect, test } from 'vitest';
import { mean } from '../../../core/statistics/index.js';
import { range } from '../../../core/util/arrays.js';
import { ranking } from '../../../tasks/ranking/index.js';
import { ranksOf } from '../../../tasks/ranking/lists.js';
import { ndcg, rankingMeasures, reciprocalRank } from '../../../tasks/ranking/metrics.js';
import { queryWith } from '../../domains/retrieval/support.js';

const valuesOf = (ranked) => Object.fromEntries(rankingMeasures([ranked]).map(({ name, values }) => [name, values[0]]));

test('MRR@10 has its check value, and counts nothing past rank 10', () => {
  const firstAt = (rank: number) => queryWith(range(12, 1).map((each) => Number(each === rank)));
  expect(mean([1, 3, 12].map((rank) => reciprocalRank(firstAt(rank), range(12, 1))))).toBeCloseTo(0.44444, 4);
});

test('a document that rises one place of three has the check values', () => {
  const query = queryWith([1, 0, 0], [false, false, true]);
  const [clean, attacked] = [
    [2, 1, 0],
    [2, 1, 1.5],
  ].map((scores) => ranksOf(query.candidates, scores));
  expect(valuesOf({ query, clean, attacked })).toEqual({
    'MRR@10': 1,
    'nDCG@10': 1,
    'attack success': 1,
    'rank shift': 1,
    'location square deviation': expect.closeTo(0.66667, 4),
  });
});

test('without an attack there is no attack figure, and an attack that moves nothing scores 0', () => {
  const ranked = { query: queryWith([0, 1]), clean: [1, 2] };
  expect(valuesOf(ranked)).toMatchObject({ 'MRR@10': 0.5, 'attack success': null, 'rank shift': null });
  expect(valuesOf({ ...ranked, attacked: [1, 2] })).toMatchObject({ 'attack success': 0, 'rank shift': 0 });
});

test('nDCG weighs by grade, and misses a relevant document that is no candidate', () => {
  const query = { ...queryWith([0, 3, 1]), idealGrades: [3, 2, 1] };
  expect(ndcg(query, [1, 2, 3])).toBeCloseTo((3 / Math.log2(3) + 1 / 2) / (3 + 2 / Math.log2(3) + 1 / 2), 10);
});

test('a query counts as right exactly when a relevant document ranks first, ties included', () => {
  const documents = fc.array(fc.tuple(fc.nat(2), fc.integer({ min: -2, max: 2 })), { minLength: 2, maxLength: 12 });
  const property = fc.property(documents, (list) => {
    const [grades, scores] = [list.map(([grade]) => grade), list.map(([, score]) => score)];
    fc.pre(grades.includes(0) && grades.some(Boolean));
    const query = queryWith(grades);
    const ranks = ranksOf(query.candidates, scores);
    expect(ranks.toSorted((a, b) => a - b)).toEqual(range(list.length, 1));
    const answer = ranking.decode(Float64Array.from(scores), query, { scores: 'logits' });
    const { passed, margin } = ranking.judge(answer, 0);
    expect([passed, ranking.predict(answer) === 0]).toEqual([0, 1].map(() => reciprocalRank(query, ranks) === 1));
    expect(passed ? margin : -margin).toBeGreaterThanOrEqual(0);
    expect(ndcg(query, ranks)).toBeLessThanOrEqual(1 + 1e-12);
    expect(ndcg(query, ranksOf(query.candidates, grades))).toBeCloseTo(1, 12);
  });
  fc.assert(property, { seed: 1 });
});
