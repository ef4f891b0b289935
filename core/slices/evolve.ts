import { range, ranked, sum, uniqueBy } from '../util/arrays.js';
import type { Random } from '../util/random.js';
import { type Condition, type Levels, type Rule, rowsUnder } from './rules.js';

/** The rows to choose from, and each row's value. The best rule selects rows with a high total. */
export interface RuleSearch {
  columns: Levels[];
  rows: number[];
  values: ArrayLike<number>;
  leastRows: number;
}

interface Scored {
  rule: Rule;
  score: number;
}

const MOST_CONDITIONS = 3;
const POPULATION = 24;
const GENERATIONS = 6;
/** A child looks at so many columns for its new condition. */
const COLUMNS_TRIED = 16;
/** A score's standard error is at most a half. Without this cost every rule grows to fit the noise. */
const CONDITION_COST = 0.6;

const scoreOf = (total: number, rows: number, conditions: number): number =>
  total / Math.sqrt(rows) - CONDITION_COST * conditions;

const freeColumns = (rule: Rule, columns: Levels[]): number[] =>
  range(columns.length).filter((column) => !rule.some((each) => each.column === column));

/**
 * The best condition on each of these columns to add to a rule. `centre` comes off each value first, so that a
 * condition can show promise while its rows' total is still below zero.
 */
function extensions(rule: Rule, wanted: number[], search: RuleSearch, centre = 0): Scored[] {
  const { columns, values, leastRows } = search;
  const rows = rowsUnder(rule, columns, search.rows);
  return wanted.flatMap((column) => {
    const { ofRow, starts, isOrdered } = columns[column];
    const [counts, totals] = [new Int32Array(starts.length), new Float64Array(starts.length)];
    for (const row of rows) {
      if (ofRow[row] < 0) continue;
      counts[ofRow[row]]++;
      totals[ofRow[row]] += values[row] - centre;
    }
    let best: { condition: Condition; score: number } | undefined;
    for (let from = 0; from < starts.length; from++) {
      let [count, total] = [0, 0];
      for (let to = from; to < (isOrdered ? starts.length : from + 1); to++) {
        count += counts[to];
        total += totals[to];
        const score = count >= leastRows && count < rows.length ? scoreOf(total, count, rule.length + 1) : -Infinity;
        if (score > (best?.score ?? -Infinity)) best = { condition: { column, from, to }, score };
      }
    }
    return best ? [{ rule: [...rule, best.condition].sort((a, b) => a.column - b.column), score: best.score }] : [];
  });
}

/**
 * Evolves a rule of up to three conditions. The first generation has each column's most promising condition. A child
 * loses one of its parent's conditions or takes one of a mate's, and then gains the best that a few columns offer.
 */
export function evolveRule(search: RuleSearch, random: Random): Rule | null {
  const { columns, rows, values } = search;
  const all = range(columns.length);
  const centre = rows.reduce((total, row) => total + values[row], 0) / rows.length;
  const founders = ranked(extensions([], all, search, centre), ({ score }) => score).slice(0, POPULATION);
  const childrenOf = (start: Rule): Scored[] =>
    extensions(start, random.shuffled(freeColumns(start, columns)).slice(0, COLUMNS_TRIED), search);
  // One rule for each set of columns, or near copies of the best would fill the population.
  const survivors = (scored: Scored[]): Scored[] =>
    uniqueBy(
      ranked(scored, ({ score }) => score),
      ({ rule }) => rule.map(({ column }) => column).join(),
    ).slice(0, POPULATION);
  let population = survivors([...extensions([], all, search), ...founders.flatMap(({ rule }) => childrenOf(rule))]);
  for (let generation = 0; generation < GENERATIONS && population.length > 0; generation++) {
    const parents = population;
    const children = parents.flatMap(({ rule }) => {
      const mate = random.chance(0.25) ? [random.pick(random.pick(parents).rule)] : [];
      const genes = uniqueBy([...mate, ...random.shuffled(rule)], ({ column }) => column);
      const kept = Math.min(MOST_CONDITIONS - 1, genes.length - random.int(2));
      return childrenOf(genes.slice(0, kept));
    });
    population = survivors([...parents, ...children]);
  }
  return population[0]?.score > 0 ? population[0].rule : null;
}

/** Rules that keep one or two of this rule's conditions and may gain another, the best first. */
export function relativesOf(rule: Rule, search: RuleSearch): Rule[] {
  const { columns, rows, values } = search;
  const fewer = (each: Rule): Rule[] => (each.length > 1 ? each.map((_, place) => each.toSpliced(place, 1)) : []);
  const grown = (start: Rule): Scored[] =>
    start.length < MOST_CONDITIONS ? extensions(start, freeColumns(start, columns), search) : [];
  const scored = (each: Rule): Scored => {
    const members = rowsUnder(each, columns, rows);
    return { rule: each, score: scoreOf(sum(members.map((row) => values[row])), members.length, each.length) };
  };
  const starts = uniqueBy([...fewer(rule), ...fewer(rule).flatMap(fewer)], (each) =>
    each.map(({ column }) => column).join(),
  );
  const children = starts.flatMap(grown);
  const all = [scored(rule), ...starts.map(scored), ...children, ...children.flatMap((child) => grown(child.rule))];
  return ranked(all, ({ score }) => score).map((each) => each.rule);
}
