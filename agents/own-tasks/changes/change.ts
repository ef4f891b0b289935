import type { ParameterSpec, ParameterValues } from '../../../core/recipes/operator.js';

/** One way to change a task that keeps its answer. */
export interface Change {
  name: string;
  family: string;
  parameters: ParameterSpec[];
  describe(values: ParameterValues): string;
}

export const oneOf = (name: string, options: readonly string[]): ParameterSpec => ({
  name,
  unit: options.map((option, i) => `${i} ${option}`).join(', '),
  min: 0,
  max: options.length - 1,
  integer: true,
  nominal: true,
});

/** A whole number that does least at `weakest`. */
export const amount = (name: string, unit: string, weakest: number, strongest: number): ParameterSpec => ({
  name,
  unit,
  min: Math.min(weakest, strongest),
  max: Math.max(weakest, strongest),
  integer: true,
  weakest,
});
