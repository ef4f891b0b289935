/** One number that an operator takes, in physical units. Both ends of the range are allowed. */
export interface ParameterSpec {
  name: string;
  /** Such as `degrees`, `levels of 255` or `% of the shorter side`. */
  unit: string;
  min: number;
  max: number;
  /** Search the range by ratio and not by difference; needs `min > 0`. */
  log?: boolean;
  integer?: boolean;
  /** Its whole values name choices that have no order, so no value is nearer to one than to another. */
  nominal?: true;
  /**
   * Marks a strength: the value in range at which the operator does least. The change must grow steadily as the
   * value moves away from it, since the search scales strengths to reach the edge of the fidelity gate.
   */
  weakest?: number;
  /** The widest range that conditions may give it. Default: `min` to `max`. */
  limits?: [number, number];
  /** Its value in a step that leaves it out. Such a parameter is searched only where conditions give it a range. */
  absent?: number;
}

/** What the search knows of an operator. The function itself lives with its domain. */
export interface OperatorSpec {
  name: string;
  family: string;
  parameters: ParameterSpec[];
  /** The outside corruptions that it looks like; training on it counts as having seen them. */
  resembles: string[];
  /** True where parameter ranges bound the change and fidelity does not see it (geometry). */
  ungated?: boolean;
  /** True where nothing in the world makes this change by accident, such as a checkerboard. */
  synthetic?: boolean;
  /** Marks a fault of a data pipeline, which no gate judges, and names the columns that it hits. */
  incident?: string[];
}

/** The lowest and the highest value, or one fixed value. */
export type Range = [number, number] | number;

/** Conditions that come with a domain. A parameter that it does not name has the range `min` to `max`. */
export interface Preset {
  /** Where it applies, as a phrase in lower case. */
  summary: string;
  operators: Record<string, Record<string, Range>>;
}

export function limitsOf({ limits, min, max }: ParameterSpec): [number, number] {
  return limits ?? [min, max];
}

export type ParameterValues = Record<string, number>;

/** An operator with values for its parameters. A recipe holds each operator at most once, so ranges cannot stack. */
export interface Step {
  operator: string;
  parameters: ParameterValues;
}
