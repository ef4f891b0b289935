import { count, shortList } from '../core/util/format.js';
import type { RankedModel, Ranking } from './ranking/index.js';
import { type Method, SCORES } from './ranking/methods.js';
import { describeQuery, type Query } from './results/query.js';

interface GroupTable {
  title: string;
  summary: string;
  method: Method;
  rows: RankedModel[];
}

/** A table for each group, named by its sources. */
export function groupTablesOf({ ranking, byGroup, query }: Ranking & { query: Query }): GroupTable[] {
  const selection = Object.keys(query).length > 0 ? ` (${describeQuery(query)})` : '';
  const names = byGroup.map(({ sources }) => shortList(sources, 3));
  return byGroup.map(({ group, method, samples, votes }, place) => {
    const rows = ranking.filter((row) => row.group === group);
    const name = names[place];
    const basis = `${count(samples)} ${samples === 1 ? 'sample' : 'samples'}${votes > 0 ? ` and ${count(votes)} votes` : ''}`;
    return {
      title: names.indexOf(name) === names.lastIndexOf(name) ? name : `${name}: the samples of ${rows[0].model}`,
      summary: `${count(rows.length)} models on ${basis}${selection}, by ${method}. The score is ${SCORES[method].meaning}.`,
      method,
      rows,
    };
  });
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
