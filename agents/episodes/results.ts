import { isMeasured } from '../../core/recipes/gate.js';
import { type Rate, rate } from '../../core/statistics/index.js';
import { sum } from '../../core/util/arrays.js';
import type { Exchange } from '../families/conversation.js';
import type { TaskSpec } from '../families/task-space.js';
import type { Scores } from '../statistics/diagnosticity.js';

/** What is kept of an episode. */
export interface EpisodeResult {
  /** Null if a call failed. Such an episode is neither solved nor failed. */
  score: number | null;
  solved: boolean;
  measures?: Record<string, number | null>;
  /** Why it was not solved, or what the failed call said. */
  failure?: string;
  /** The sort of the failed call. */
  unscored?: string;
  /** An excerpt, for an own task that was failed. Playing it again would run its tools again. */
  transcript?: Exchange[];
  tokens: number;
  calls: number;
}

/** One task, and how each of some solvers did on it. */
export interface TaskResult {
  spec: TaskSpec;
  chance: number;
  played: EpisodeResult[];
}

export const scoresOf = (rows: TaskResult[], solver: number): Scores => rows.map(({ played }) => played[solver].score);

export function scoredOf(rows: TaskResult[], solver: number): EpisodeResult[] {
  return rows.map(({ played }) => played[solver]).filter(({ score }) => score !== null);
}

/** Whether enough of a solver's episodes were scored for its figures on these rows to count. */
export function isMeasuredOn(rows: TaskResult[], solver: number): boolean {
  return isMeasured(rate(scoredOf(rows, solver).length, rows.length));
}

export const isFailure = ({ score, solved }: EpisodeResult): boolean => score !== null && !solved;

export function successOf(rows: TaskResult[], solver: number): Rate | null {
  const scored = scoredOf(rows, solver);
  return rate(scored.filter(({ solved }) => solved).length, scored.length);
}

export function failuresOf(rows: TaskResult[], solver: number): Rate | null {
  const scored = scoredOf(rows, solver);
  return rate(scored.filter(isFailure).length, scored.length);
}

/** Over the scored episodes. Where those are under half it is over all of them, and so only a lower bound. */
export function rateOrBound(
  rows: TaskResult[],
  solver: number,
  counts: (played: EpisodeResult) => boolean,
): Rate | null {
  const scored = scoredOf(rows, solver);
  return rate(scored.filter(counts).length, isMeasuredOn(rows, solver) ? scored.length : rows.length);
}

export function tokensOf(rows: TaskResult[]): number {
  return sum(rows.flatMap(({ played }) => played.map(({ tokens }) => tokens)));
}
