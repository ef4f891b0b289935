import { suggest } from '../../core/config/check.js';
import { LIMITS } from '../../core/config/limits.js';
import { endsOf, mildestStep } from '../../core/recipes/corners.js';
import { limitsOf, type OperatorSpec, type ParameterSpec, type Step } from '../../core/recipes/operator.js';
import { describeParameters } from '../../core/recipes/ranges.js';
import { fromUnit, toUnit } from '../../core/recipes/recipe.js';
import { UserError } from '../../core/util/errors.js';
import type { Operators } from '../../domains/domain.js';

type Offered = Pick<Operators<unknown>, 'specs' | 'unusable'>;

const FORM = 'Write it as OPERATOR:PARAMETER=VALUE,PARAMETER=VALUE';

/** A table's operators have a colon in their names, as `noise:age` has. */
function specFor(text: string, { specs, unusable }: Offered): OperatorSpec {
  const isNamed = (name: string): boolean => text === name || text.startsWith(`${name}:`);
  const [spec] = specs.filter(({ name }) => isNamed(name)).sort((a, b) => b.name.length - a.name.length);
  if (spec) return spec;
  const names = specs.map(({ name }) => name);
  const word = text.replace(/:[^:]*=.*|=.*/s, '');
  const guess = suggest(word, names);
  const problem = unusable.some(isNamed) ? "does not apply to this model's input" : 'is no operator';
  throw new UserError(
    `--step ${text} names "${word}", which ${problem}. ${guess.startsWith('Did') ? `${guess} ` : ''}Choose from: ${names.join(', ')}. ${FORM}.`,
  );
}

function halfStrength(parameter: ParameterSpec, weakest: number): number {
  const end = endsOf(parameter).at(-1) ?? weakest;
  return fromUnit(parameter, (toUnit(parameter, weakest) + toUnit(parameter, end)) / 2);
}

function stepOf(text: string, offered: Offered): Step {
  const spec = specFor(text, offered);
  const refuse = (problem: string): never => {
    throw new UserError(
      `--step ${text} ${problem}. The parameters of ${spec.name}: ${describeParameters(spec.parameters)}.`,
    );
  };
  const given = new Map<string, number>();
  for (const setting of text
    .slice(spec.name.length + 1)
    .split(/[,:]/)
    .filter((each) => each.trim())) {
    const [, name, written] =
      /^\s*(.*?)\s*=\s*(\S.*)$/s.exec(setting) ?? refuse(`has "${setting}" without a name and a value. ${FORM}`);
    const parameter = spec.parameters.find((each) => each.name === name) ?? refuse(`has no parameter "${name}"`);
    const value = Number(written);
    const [least, most] = limitsOf(parameter);
    if (given.has(name)) refuse(`gives "${name}" twice`);
    if (!(value >= least && value <= most) || (parameter.integer && !Number.isInteger(value))) {
      refuse(`needs "${name}" as a plain ${parameter.integer ? 'whole ' : ''}number from ${least} to ${most}`);
    }
    given.set(name, value);
  }
  const usual = spec.parameters.filter(({ absent }) => absent === undefined);
  const { parameters } = mildestStep({ ...spec, parameters: usual });
  // With every strength at its weakest the step would change next to nothing, and any model would look safe.
  if (!spec.parameters.some(({ name, weakest }) => weakest !== undefined && given.has(name))) {
    for (const each of usual) if (each.weakest !== undefined) parameters[each.name] = halfStrength(each, each.weakest);
  }
  return { operator: spec.name, parameters: { ...parameters, ...Object.fromEntries(given) } };
}

/** Reads steps such as `rotate:angle=5`, and fills in the parameters that they leave out. */
export function readSteps(texts: string[], offered: Offered): Step[] {
  if (texts.length === 0 || texts.length > LIMITS.recipeSteps) {
    const names = offered.specs.map(({ name }) => name).join(', ');
    throw new UserError(
      `A recipe has 1 to ${LIMITS.recipeSteps} steps, each a --step. ${FORM}. The operators: ${names}.`,
    );
  }
  const steps = texts.map((text) => stepOf(text.trim(), offered));
  const twice = steps.find(({ operator }, place) => steps.findIndex((step) => step.operator === operator) < place);
  if (twice) throw new UserError(`The recipe uses ${twice.operator} twice. Keep one of the two steps.`);
  return steps;
}

/** As `--step` takes it. */
export function stepText({ operator, parameters }: Step): string {
  const settings = Object.entries(parameters).map(([name, value]) => `${name}=${value}`);
  return settings.length > 0 ? `${operator}:${settings.join(',')}` : operator;
}
