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
export function plainSpec(spec: OperatorSpec): OperatorSpec {
  const { name, family, parameters, resembles, ungated, synthetic, incident } = spec;
  const marks = { ...(ungated && { ungated }), ...(synthetic && { synthetic }), ...(incident && { incident }) };
  return { name, family, parameters, resembles, ...marks };
}

/** The donor of an input whose steps were said to need none. */
export function noDonor(): never {
  throw new Error('An operator asked for a donor, and "borrows" does not say so.');
}
