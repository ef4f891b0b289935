import { mean } from '../../core/statistics/index.js';

/** JSON has no NaN, and a prediction is never null. */
export const NO_NUMBER = 'NaN';
export type Predicted = number | typeof NO_NUMBER;

/** All that single precision holds. */
const STORED_DIGITS = 7;

export function predictedOf(answer: number): Predicted {
  return Number.isFinite(answer) ? Number(answer.toPrecision(STORED_DIGITS)) + 0 : NO_NUMBER;
}

/** The standard deviation. */
export function spreadOf(values: number[]): number {
  const centre = mean(values) ?? 0;
  return Math.sqrt(mean(values.map((value) => (value - centre) ** 2)) ?? 0);
}

export function quantity(value: number, digits = 4): string {
  return value.toLocaleString('en-US', { maximumSignificantDigits: digits });
}

/** The two values of each sample that has a number in both lists. */
export function answered(first: Predicted[], second: Predicted[]): [number[], number[]] {
  const both = (values: Predicted[]): number[] =>
    values.filter((_, i) => first[i] !== NO_NUMBER && second[i] !== NO_NUMBER) as number[];
  return [both(first), both(second)];
}
