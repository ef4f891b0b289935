// What the operators of all domains share.

import type { OperatorSpec } from '../core/recipes/operator.js';
import type { Geometry } from '../core/samples/geometry.js';

export interface Changed<Sample> {
  sample: Sample;
  fidelity: number;
  /** Absent where nothing is covered and nothing has moved, or only by a few pixels as under a haze. */
  geometry?: Geometry;
}

/** What the search knows of an operator, without its functions. */
export function plainSpec({ name, family, parameters, resembles, ungated, synthetic }: OperatorSpec): OperatorSpec {
  return { name, family, parameters, resembles, ...(ungated && { ungated }), ...(synthetic && { synthetic }) };
}
