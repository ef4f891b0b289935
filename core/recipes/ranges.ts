import { UserError } from '../util/errors.js';
import { limitsOf, type ParameterSpec, type Range } from './operator.js';

const QUANTITY = /^([+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?)\s*(.*)$/i;
const ABBREVIATIONS = new Map([
  ['°', 'degree'],
  ['px', 'pixel'],
  ['ev', 'stop'],
]);

export function describeRange({ min, max, unit }: Pick<ParameterSpec, 'min' | 'max' | 'unit'>): string {
  return `${min === max ? min : `${min} to ${max}`} (${unit})`;
}

/** Each parameter with the widest range that it takes. */
export function describeParameters(parameters: ParameterSpec[]): string {
  const described = parameters.map((each) => {
    const [min, max] = limitsOf(each);
    return `${each.name}, ${describeRange({ min, max, unit: each.unit })}`;
  });
  return described.join('; ') || 'none';
}

function isUnitOf(written: string, { unit }: ParameterSpec): boolean {
  const word = written.toLowerCase();
  return unit.toLowerCase().startsWith(ABBREVIATIONS.get(word) ?? word);
}

/** A range as the user wrote it at `where`: `[low, high]` or one fixed value, each a number with or without its unit. */
export function readRange(where: string, written: unknown, parameter: ParameterSpec): Range {
  const [least, most] = limitsOf(parameter);
  const refuse = (problem: string): never => {
    const kind = parameter.integer ? 'whole numbers' : 'numbers';
    throw new UserError(
      `${where} is ${JSON.stringify(written)}, ${problem}. Give [low, high] or one fixed value, as ${kind} from ${least} to ${most} (${parameter.unit}).`,
    );
  };
  const read = (end: unknown): number => {
    const [, digits, unit] = (typeof end !== 'object' && QUANTITY.exec(String(end).trim())) || [];
    if (digits === undefined || /^[\d,.]/.test(unit)) return refuse('which is not a range of numbers');
    if (!isUnitOf(unit, parameter)) return refuse(`but its unit is not "${unit}"`);
    const value = Number(digits);
    if (value < least || value > most) return refuse('which is past its limits, or in another unit');
    return parameter.integer && !Number.isInteger(value)
      ? refuse('which has a fraction, or is in another unit')
      : value;
  };
  if (!Array.isArray(written)) return read(written);
  if (written.length !== 2) return refuse(written.length === 0 ? 'an empty range' : 'which does not have two ends');
  const [low, high] = written.map(read);
  if (low > high) return refuse(`a reversed range; the lower number comes first, as in [${high}, ${low}]`);
  return low === high ? refuse('an empty range') : [low, high];
}
