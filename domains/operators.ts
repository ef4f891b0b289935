// What the operators of all domains share.
import type { OperatorSpec } from '../core/recipes/operator.js';

export interface Changed<Sample> {
  sample: Sample;
  fidelity: number;
}

/** What the search knows of an operator, without its functions. */
export function plainSpec({ name, family, parameters, resembles, ungated, synthetic }: OperatorSpec): OperatorSpec {
  return { name, family, parameters, resembles, ...(ungated && { ungated }), ...(synthetic && { synthetic }) };
}
