import type { RunConfig } from '../config/schema.js';
import type { Conditions } from '../result/sign-off.js';
import { groupBy } from '../util/arrays.js';
import { shortList } from '../util/format.js';
import { gateOf, presetNameOf } from './gate.js';
import type { OperatorSpec } from './operator.js';
import { describeRange } from './ranges.js';

/** Up to so many operators are given with their ranges in one sentence. */
const SPELT_OUT = 6;

export function conditionsOf(config: RunConfig, operators: OperatorSpec[]): Conditions {
  const { scope, minFidelity } = gateOf(config);
  return {
    preset: presetNameOf(config.conditions),
    operators: operators.map(({ name, family, synthetic = false, parameters }) => ({
      name,
      family,
      synthetic,
      ranges: parameters.map(({ name: parameter, unit, min, max }) => ({ parameter, unit, min, max })),
    })),
    maxSteps: Math.min(config.search.maxLength, operators.length),
    gate: scope,
    minFidelity,
  };
}

export function describeRanges({ ranges }: Conditions['operators'][number]): string {
  return ranges.map((range) => `${range.parameter} ${describeRange(range)}`).join(', ');
}

export function describeGate({ gate, minFidelity }: Conditions): string {
  const gated = { every: 'each change', undeclared: "a preset's change", combinations: "a preset's combination" };
  return gate === 'none' ? 'no fidelity gate' : `${gated[gate]} has to keep a fidelity of ${minFidelity}`;
}

/** A table has an operator of each kind for each column, as `blank:age`. Many of them are named by their kinds. */
export function operatorNames({ operators }: Conditions): string[] {
  const names = operators.map(({ name }) => name);
  if (names.length <= SPELT_OUT) return names;
  const kinds = groupBy(names, (name) => name.split(':')[0]);
  return [...kinds].map(([kind, own]) => (own.length > 1 ? `${kind} (${own.length} columns)` : own[0]));
}

/** A phrase without a full stop. */
export function describeConditions(conditions: Conditions): string {
  const { preset, operators, maxSteps } = conditions;
  const listed =
    operators.length <= SPELT_OUT
      ? operators.map((each) => `${each.name} ${describeRanges(each)}`.trim()).join('; ')
      : shortList(operatorNames(conditions), 20);
  const together = maxSteps > 1 ? `up to ${maxSteps} at once, and ` : '';
  return `${preset === null ? '' : `the preset ${preset}, with `}${listed}; ${together}${describeGate(conditions)}`;
}
