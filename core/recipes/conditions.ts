import { suggest } from '../config/check.js';
import type { RunConfig } from '../config/schema.js';
import { clamp } from '../util/arrays.js';
import { UserError } from '../util/errors.js';
import { CONDITION_SETTINGS, INCIDENTS, presetNameOf } from './gate.js';
import { limitsOf, type OperatorSpec, type ParameterSpec, type Preset, type Range } from './operator.js';
import { describeParameters, readRange } from './ranges.js';
import { withoutExcluded } from './recipe.js';

/** What a domain offers for one view. */
export interface Offered {
  specs: OperatorSpec[];
  presets?: Record<string, Preset>;
  unusable: string[];
}

type Ranges = Record<string, Range>;

export function presetsOf({ specs, presets }: Offered): Record<string, Preset> {
  const operators = Object.fromEntries(specs.map(({ name }) => [name, {}]));
  return { ...presets, all: presets?.all ?? { summary: 'every operator', operators } };
}

/** The operators with their widest ranges: what a recipe from any conditions has to fit. */
export function withLimits(specs: OperatorSpec[]): OperatorSpec[] {
  return specs.map((spec) => ({
    ...spec,
    parameters: spec.parameters.map((parameter) => withRange(parameter, limitsOf(parameter))),
  }));
}

function withRange({ weakest, ...parameter }: ParameterSpec, range: Range): ParameterSpec {
  const [min, max] = typeof range === 'number' ? [range, range] : range;
  // A fixed value is no strength, since nothing can scale it.
  return { ...parameter, min, max, ...(weakest !== undefined && min < max && { weakest: clamp(weakest, min, max) }) };
}

function narrowed(spec: OperatorSpec, ranges: Ranges): OperatorSpec {
  const searched = spec.parameters.filter(({ name, absent }) => absent === undefined || Object.hasOwn(ranges, name));
  return {
    ...spec,
    parameters: searched.map(({ absent: _absent, ...each }) =>
      Object.hasOwn(ranges, each.name) ? withRange(each, ranges[each.name]) : each,
    ),
  };
}

/** A key names an operator, a family, the operators of one kind, as `noise` does `noise:age`, or all the incidents. */
function specsNamed(key: string, specs: OperatorSpec[]): OperatorSpec[] {
  if (key === INCIDENTS) return specs.filter(({ incident }) => incident);
  const own = specs.filter(({ name }) => name === key);
  return own.length > 0 ? own : specs.filter(({ name, family }) => family === key || name.startsWith(`${key}:`));
}

/** What the user wrote for an operator, by parameter. `[low, high]` alone stands for its only strength. */
function statedFor(key: string, value: unknown, specs: OperatorSpec[]): Record<string, unknown> {
  if (value === true || value === null) return {};
  const parameters = [...new Map(specs.flatMap((spec) => spec.parameters).map((each) => [each.name, each])).values()];
  const choices = `Its parameters: ${describeParameters(parameters)}.`;
  if (typeof value !== 'object' || Array.isArray(value)) {
    const strengths = parameters.filter(({ weakest }) => weakest !== undefined);
    if (strengths.length === 1) return { [strengths[0].name]: value };
    throw new UserError(
      `conditions.${key} is ${JSON.stringify(value)}. Give true, or a range for each parameter by name. ${choices}`,
    );
  }
  const stray = Object.keys(value).find((name) => !parameters.some((each) => each.name === name));
  if (stray !== undefined) throw new UserError(`conditions.${key} has no parameter "${stray}". ${choices}`);
  return value as Record<string, unknown>;
}

/** The ranges of the first preset that has the operator. */
function usualRanges({ name, parameters }: OperatorSpec, presets: Record<string, Preset>): Ranges {
  const own = parameters.map((each): [string, Range] => [each.name, [each.min, each.max]]);
  const preset = Object.values(presets).find(({ operators }) => Object.hasOwn(operators, name));
  return { ...Object.fromEntries(own), ...preset?.operators[name] };
}

function declaredRanges(key: string, spec: OperatorSpec, stated: Record<string, unknown>, usual: Ranges): Ranges {
  const named = spec.parameters.filter(({ name }) => Object.hasOwn(stated, name));
  const read = named.map((each) => [each.name, readRange(`conditions.${key}.${each.name}`, stated[each.name], each)]);
  return { ...usual, ...Object.fromEntries(read) };
}

/** Someone who gives `shift` a range for `right` alone has not said that it moves down too. */
function unnamedStrengths({ parameters }: OperatorSpec, stated: Record<string, unknown>): Ranges {
  const strengths = parameters.filter(({ weakest }) => weakest !== undefined);
  if (!strengths.some(({ name }) => Object.hasOwn(stated, name))) return {};
  return Object.fromEntries(strengths.map(({ name, weakest = 0 }) => [name, weakest]));
}

function presetNamed(name: string, presets: Record<string, Preset>): Preset {
  if (Object.hasOwn(presets, name)) return presets[name];
  throw new UserError(
    `There are no conditions called "${name}" for this kind of data. Choose from: ${Object.keys(presets).join(', ')}; or list operators with their ranges.`,
  );
}

function unknownOperator(key: string, { specs, unusable }: Offered): UserError {
  const names = specs.map(({ name }) => name);
  const list = `Choose from: ${names.join(', ')}.`;
  if (unusable.includes(key))
    return new UserError(`conditions names "${key}", which does not apply to this model's input. ${list}`);
  const guess = suggest(key, [...names, ...CONDITION_SETTINGS]);
  return new UserError(
    `conditions names "${key}", which is no operator. ${guess.startsWith('Did') ? `${guess} ` : ''}${list}`,
  );
}

/** The operators that a run may use, with the ranges of its conditions, in the domain's order. */
export function resolveConditions(
  { conditions, search }: { conditions?: RunConfig['conditions']; search: Pick<RunConfig['search'], 'exclude'> },
  offered: Offered,
): OperatorSpec[] {
  const { specs, unusable } = offered;
  const presets = presetsOf(offered);
  const presetName = presetNameOf(conditions);
  const base = presetName === null ? {} : presetNamed(presetName, presets).operators;
  const chosen = new Map(Object.entries(base));
  const entries = Object.entries(typeof conditions === 'object' ? conditions : {})
    .filter(([key]) => !CONDITION_SETTINGS.includes(key))
    .map(([key, value]) => ({ key, value, named: specsNamed(key, specs) }))
    // What is said of one operator overrules what is said of its family.
    .sort((a, b) => b.named.length - a.named.length);

  for (const { key, value, named } of entries) {
    if (named.length === 0 && !(value === false && unusable.includes(key))) throw unknownOperator(key, offered);
    if (value === false) {
      for (const { name } of named) chosen.delete(name);
      continue;
    }
    if (presetName !== null && named[0].name !== key) {
      throw new UserError(
        `conditions.${key} stands for several operators. Beside "extends", name each one: ${named.map(({ name }) => name).join(', ')}.`,
      );
    }
    const stated = statedFor(key, value, named);
    for (const spec of named) {
      const usual = Object.hasOwn(base, spec.name)
        ? base[spec.name]
        : { ...usualRanges(spec, presets), ...unnamedStrengths(spec, stated) };
      chosen.set(spec.name, declaredRanges(key, spec, stated, usual));
    }
  }
  const operators = withoutExcluded(specs, search.exclude, unusable).flatMap((spec) => {
    const ranges = chosen.get(spec.name);
    return ranges ? [narrowed(spec, ranges)] : [];
  });
  if (operators.length > 0) return operators;
  const excluded = search.exclude.length > 0 ? ' that search.exclude does not name' : '';
  throw new UserError(
    `conditions leaves no operator${excluded}. Name a preset (${Object.keys(presets).join(', ')}), or some of: ${specs.map(({ name }) => name).join(', ')}.`,
  );
}
