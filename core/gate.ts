import type { RunConfig } from './config.js';
import type { Step } from './operator.js';
import type { Rate } from './statistics/index.js';

/** What an ungated change has to reach. Only a broken hard rule, which gives fidelity 0, falls short of it. */
export const LEAST_FIDELITY = 1e-9;
/** With fewer of its changes valid, a flip rate is "not measured". */
export const LEAST_VALID_SHARE = 0.5;

/** Which recipes have to pass the fidelity gate, and how high it is. */
export interface Gate {
  minFidelity: number;
  scope: NonNullable<RunConfig['search']['gate']>;
  /** The operators whose ranges the user has stated, and so vouches for. */
  declared: string[];
}

export const NO_GATE: Gate = { minFidelity: LEAST_FIDELITY, scope: 'none', declared: [] };

/** A stored config without a scope gates every recipe. */
export function gateOf({ search, conditions }: Pick<RunConfig, 'search' | 'conditions'>): Gate {
  const declared = typeof conditions === 'object' ? Object.keys(conditions) : [];
  return { minFidelity: search.minFidelity, scope: search.gate ?? 'every', declared };
}

export function isGated(steps: Step[], { scope, declared }: Gate): boolean {
  if (scope !== 'combinations') return scope === 'every';
  return steps.length > 1 && !steps.every(({ operator }) => declared.includes(operator));
}

/** The fidelity that a sample changed by these steps needs to be valid. */
export function minFidelityOf(steps: Step[], gate: Gate): number {
  return isGated(steps, gate) ? gate.minFidelity : LEAST_FIDELITY;
}

/** Whether enough changes were valid for a flip rate to count as a measurement, and not only as a lower bound. */
export function isMeasured(valid: Pick<Rate, 'value'> | null): boolean {
  return valid !== null && valid.value >= LEAST_VALID_SHARE;
}
