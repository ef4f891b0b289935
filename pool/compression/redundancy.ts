import { dot } from '../../core/statistics/algebra.js';
import { range, ranked, tally } from '../../core/util/arrays.js';
import type { Covariance } from './covariance.js';

const ALIKE = { results: 0.95, text: 0.9 };
/** Samples that share a long template have alike texts too, so their results have to agree somewhat as well. */
const RESULTS_OF_ALIKE_TEXT = 0.5;
/** The comparisons are quadratic in this. */
const MAX_CANDIDATES = 3000;

/** Counts of words, scaled to length 1. */
export function wordVector(text: string): Map<string, number> {
  const counts = tally(text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []);
  const length = Math.sqrt(dot([...counts.values()], [...counts.values()]));
  return new Map([...counts].map(([word, count]) => [word, count / length]));
}

export function wordCosine(a: Map<string, number>, b: Map<string, number>): number {
  let total = 0;
  for (const [word, weight] of a) total += weight * (b.get(word) ?? 0);
  return total;
}

/** Of two vectors of length 1. It stops as soon as they are known to be too far apart, which for most is early. */
function correlatesAbove(a: Float64Array, b: Float64Array, least: number): boolean {
  let room = 2 * (1 - least);
  for (let i = 0; i < a.length && room > 0; i++) room -= (a[i] - b[i]) * (a[i] - b[i]);
  return room > 0;
}

/** The samples that are worth searching: at least `least`, those that follow the full score most closely first. */
export function withoutRedundant(covariance: Covariance, texts: (string | null)[], least: number): number[] {
  const { columns, variances, total } = covariance;
  const units = columns.map((column, j) => column.map((value) => value / (Math.sqrt(variances[j]) || 1)));
  const words = texts.map((text) => (text ? wordVector(text) : null));
  const isAlike = (a: number, b: number): boolean => {
    const [first, second] = [words[a], words[b]];
    if (!first || !second) return correlatesAbove(units[a], units[b], ALIKE.results);
    return (
      correlatesAbove(units[a], units[b], RESULTS_OF_ALIKE_TEXT) &&
      (correlatesAbove(units[a], units[b], ALIKE.results) || wordCosine(first, second) > ALIKE.text)
    );
  };
  const kept: number[] = [];
  const dropped: number[] = [];
  for (const j of ranked(range(columns.length), (j) => Math.abs(dot(units[j], total))).slice(0, MAX_CANDIDATES)) {
    (variances[j] === 0 || kept.some((other) => isAlike(j, other)) ? dropped : kept).push(j);
  }
  return [...kept, ...dropped.slice(0, Math.max(0, least - kept.length))];
}
