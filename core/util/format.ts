import type { Estimate } from '../statistics/intervals.js';

/** In percent to one decimal, and never as -0.0. */
export function hundredths(share: number): string {
  return (share * 100).toFixed(1).replace(/^-(?=0\.0$)/, '');
}

export function percent(share: number | null): string {
  return share === null ? 'n/a' : `${hundredths(share)}%`;
}

export function percentWithInterval(estimate: Estimate | null): string {
  if (!estimate) return 'n/a';
  return `${percent(estimate.value)} (${hundredths(estimate.low)} to ${hundredths(estimate.high)})`;
}

/** A difference in points with its interval, as in "+1.5 (-0.2 to +3.1)". */
export function differenceWithInterval(estimate: Estimate | null): string {
  if (!estimate) return 'n/a';
  const signed = (share: number): string => hundredths(share).replace(/^(?!-|0\.0$)/, '+');
  return `${signed(estimate.value)} (${signed(estimate.low)} to ${signed(estimate.high)})`;
}

export function points(difference: number): string {
  return `${hundredths(Math.abs(difference))} points`;
}

export function count(value: number): string {
  return Math.round(value).toLocaleString('en-US');
}

export function duration(seconds: number): string {
  if (seconds < 90) return `${Math.max(1, Math.round(seconds))} s`;
  if (seconds < 5400) return `${Math.round(seconds / 60)} min`;
  return `${(seconds / 3600).toFixed(1)} h`;
}

/** The first few items, and how many were left out. */
export function shortList(items: readonly string[], most = 10): string {
  const rest = items.length - most;
  return items.slice(0, most).join(', ') + (rest > 0 ? ` and ${count(rest)} more` : '');
}

/** A recipe's steps, each told in a clause, as one sentence without its full stop. */
export function asSentence(clauses: string[]): string {
  const text = clauses.join(', then ');
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** A flip rate that is not measured is only a lower bound. */
export function flipsOrBound({ flips, measured }: { flips: Estimate; measured?: boolean }): string {
  return measured === false ? `not measured (at least ${percent(flips.value)})` : percentWithInterval(flips);
}
