import type { OperatorSpec, ParameterSpec, ParameterValues } from '../../../core/recipes/operator.js';
import type { Random } from '../../../core/util/random.js';
import type { Cell, Field, Quantity, TableRow } from '../view.js';

/** Each operator belongs to one field, and is named `kind:field`. */
export interface TableOperator extends OperatorSpec {
  field: Field;
  /** A second field that it changes. Its cells follow those of the first. */
  partner?: Field;
  /** It may ask for a donor. */
  borrows?: boolean;
  /** The field's new cells; null leaves the row alone. */
  change(row: TableRow, values: ParameterValues, draws: { random: Random; donor(): TableRow }): Cell[] | null;
  describe(values: ParameterValues): string;
}

export const short = (value: number): number => Number(value.toPrecision(3));

export const pick = (name: string, unit: string, options: number): ParameterSpec[] =>
  options > 1 ? [{ name, unit, min: 0, max: options - 1, integer: true, nominal: true }] : [];

/** With as many decimals as the column has. */
export const written = ({ decimals }: Quantity, value: number): Cell[] => [Number(value.toFixed(decimals)) + 0];

/** 1, 2 or 5 times a power of ten, and no more than `size`. */
export function roundStep(size: number): number {
  const power = 10 ** Math.floor(Math.log10(size));
  return short(power * ([5, 2].find((digit) => digit * power <= size) ?? 1));
}
