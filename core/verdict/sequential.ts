// Measuring ends early only on a wider interval than usual, which pays for the looks before the end.
import { type Rate, wilson } from '../statistics/intervals.js';

/** The shares of the samples after which a rate is looked at. */
const LOOKS = [1 / 3, 2 / 3];
/** Of a 99.5% interval. So the looks add at most 0.5% to the chance of a wrong call, in either direction. */
const Z_LOOK = 2.807;

/** After how many of so many samples a rate is looked at. */
export function looksOf(samples: number, least = 1): number[] {
  return LOOKS.map((share) => Math.floor(share * samples)).filter((size) => size >= least);
}

/** A rate with the interval that holds at a look. */
export function atLook(rate: Rate): Rate {
  return { ...rate, ...wilson(rate.value, rate.effective ?? rate.total, Z_LOOK) };
}

export const isSettledUnder = (rate: Rate | null, limit: number): boolean =>
  rate !== null && atLook(rate).high <= limit;

export const isSettledOver = (rate: Rate | null, limit: number): boolean => rate !== null && atLook(rate).low > limit;
