import { UserError } from '../core/util/errors.js';

/** A fidelity that a model measures can differ in its last digits between batches, and between processors. */
const FIDELITY_SLACK = 1e-3;

/** Whether a change that was made again is the one that the run scored, as far as its fidelity tells. */
export function isAsScored(fidelity: number, scored: number): boolean {
  return Math.abs(fidelity - scored) <= FIDELITY_SLACK;
}

export function otherOperators(): UserError {
  return new UserError(
    'These examples cannot be made again, as the operators have changed. Use the aeb version and AEB_OPERATORS of the run.',
  );
}
