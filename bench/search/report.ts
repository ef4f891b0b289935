import { sum } from '../../core/util/arrays.js';
import { count, percent } from '../../core/util/format.js';
import { table } from '../../system/terminal.js';
import { goal } from '../harness.js';
import type { MethodResult } from './methods.js';
import type { Point } from './plot.js';

export const EVOLVER = 'evolver';
export const RANDOM = 'random';
export const CHECKPOINTS = [3000, 10_000, 30_000];
/** The evolver is to reach with the first budget what random recipes reach with the second. */
export const HEAD_START = [10_000, 50_000];

const SEEDS = 5;

export interface Row {
  method: string;
  model: string;
  /** One for each seed. */
  outcomes: MethodResult[];
}

const average = (values: number[]): number => sum(values) / values.length;

export function pointsOf(rows: Row[]): Point[] {
  return rows.flatMap(({ method, model, outcomes }) =>
    outcomes[0].reached.map(({ budget }, place) => {
      const rates = outcomes.map(({ reached }) => reached[place].flipRate);
      const mean = average(rates);
      const variance = sum(rates.map((rate) => (rate - mean) ** 2)) / Math.max(1, rates.length - 1);
      return { model, method, queries: budget, mean, error: Math.sqrt(variance / rates.length) };
    }),
  );
}

function pointAt(rows: Row[], model: string, method: string, budget: number): Point | undefined {
  return pointsOf(rows).find((each) => each.model === model && each.method === method && each.queries === budget);
}

export function tableOf(rows: Row[]): string {
  const budgets = [...new Set(pointsOf(rows).map(({ queries }) => queries))].sort((a, b) => a - b);
  const cells = ({ model, method }: Row): string[] =>
    budgets.map((budget) => {
      const point = pointAt(rows, model, method, budget);
      return point ? `${percent(point.mean)} ± ${(100 * point.error).toFixed(1)}` : '';
    });
  return table([['', '', ...budgets.map(count)], ...rows.map((row) => [row.model, row.method, ...cells(row)])]);
}

export function checkPeers(rows: Row[], peers: string[]): void {
  for (const model of new Set(rows.map((row) => row.model))) {
    const isWhole = [EVOLVER, ...peers].every((method) =>
      rows.some((row) => row.model === model && row.method === method && row.outcomes.length >= SEEDS),
    );
    const compare = (what: string, ours: Point | undefined, theirs: Point | undefined): void => {
      if (!ours || !theirs) return;
      const figures = `${percent(ours.mean)} against ${percent(theirs.mean)}`;
      if (isWhole) goal(`${model}: ${what}`, figures, ours.mean > theirs.mean);
      else console.log(`Not judged, with a peer or a seed left out. ${model}: ${what}: ${figures}`);
    };
    const [few, many] = HEAD_START;
    compare(
      `in ${count(few)} queries, what random recipes reach in ${count(many)}`,
      pointAt(rows, model, EVOLVER, few),
      pointAt(rows, model, RANDOM, many),
    );
    for (const budget of CHECKPOINTS) {
      const [best] = peers.flatMap((peer) => pointAt(rows, model, peer, budget) ?? []).sort((a, b) => b.mean - a.mean);
      compare(
        `ahead of the best peer at ${count(budget)} (${best?.method})`,
        pointAt(rows, model, EVOLVER, budget),
        best,
      );
    }
  }
}

/** `fixed` is the best flip rate of a fixed corruption, from the reference table. */
export function checkCollections(rows: Row[], fixed: number): void {
  const [evolved, drawn] = [EVOLVER, RANDOM].map((name) =>
    rows
      .filter(({ method }) => method === name)
      .flatMap(({ outcomes }) => outcomes.flatMap(({ collected }) => collected ?? [])),
  );
  if (evolved.length === 0) return;
  const families = evolved.map((each) => each.families);
  const [ours, theirs] = [evolved, drawn].map((collections) => average(collections.map(({ flipRate }) => flipRate)));
  goal('at least four families in each collection', families.join(', '), Math.min(...families) >= 4);
  goal('beats the best fixed corruption', `${percent(ours)} against ${percent(fixed)}`, ours > fixed);
  if (drawn.length > 0) goal('beats random recipes', `${percent(ours)} against ${percent(theirs)}`, ours > theirs);
}
