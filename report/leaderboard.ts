import { count } from '../core/format.js';
import { describeQuery, type Query } from '../core/pool/query.js';
import type { RankedModel, Ranking } from '../core/pool/ranking/index.js';
import { type Method, SCORES } from '../core/pool/ranking/methods.js';

export function rankingSummary({ ranking, method, samples, votes, query }: Ranking & { query: Query }): string {
  const basis = `${count(samples)} samples${votes > 0 ? ` and ${count(votes)} votes` : ''}`;
  const selection = Object.keys(query).length > 0 ? ` (${describeQuery(query)})` : '';
  return `${count(ranking.length)} models on ${basis}${selection}, by ${method}. The score is ${SCORES[method].meaning}.`;
}

/** Rank, model, score, the score's interval, the rank's interval and the number of results. */
export function rankCells(
  { rank, model, score, low, high, rankLow, rankHigh, results }: RankedModel,
  method: Method,
): string[] {
  const shown = (value: number): string => value.toFixed(SCORES[method].decimals).replace(/^-(?=0\.0*$)/, '');
  const ranks = rankLow === rankHigh ? String(rankLow) : `${rankLow} to ${rankHigh}`;
  return [String(rank), model, shown(score), `${shown(low)} to ${shown(high)}`, ranks, count(results)];
}
