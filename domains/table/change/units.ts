import { suggest } from '../../../core/config/check.js';
import { UserError } from '../../../core/util/errors.js';
import { quote } from '../../../files/wording.js';

/** A unit, and the one that a pipeline most often sends in its place. */
export interface Unit {
  name: string;
  /** The other words for it. None is also an ordinary word of a column's name, as `in` and `min` are. */
  aliases: string[];
  other: string;
  convert(value: number): number;
}

function pair(first: string, second: string, factor: number, offset = 0): Unit[] {
  const [[name, ...aliases], [other, ...otherAliases]] = [first, second].map((words) => words.split(' '));
  return [
    { name, aliases, other, convert: (value) => value * factor + offset },
    { name: other, aliases: otherAliases, other: name, convert: (value) => (value - offset) / factor },
  ];
}

/** A unit of two pairs goes by the first. */
const UNITS: Unit[] = [
  pair('miles mph', 'kilometres kilometers km kmh', 1.609344),
  pair('metres meters', 'feet ft', 3.28084),
  pair('inches', 'centimetres centimeters cm', 2.54),
  pair('kilograms kg', 'lbs lb', 2.20462),
  pair('gallons', 'litres liters', 3.78541),
  pair('celsius degc', 'fahrenheit degf', 1.8, 32),
  pair('years yrs', 'months', 12),
  pair('seconds secs sec', 'milliseconds ms', 1000),
  pair('hours hrs', 'minutes mins', 60),
  pair('days', 'hours', 24),
  pair('dollars usd', 'cents', 100),
  pair('euros eur', 'cents', 100),
  pair('fraction', 'percent pct', 100),
].flat();

export function unitNamed(word: string): Unit | undefined {
  const wanted = word.trim().toLowerCase();
  return UNITS.find(({ name, aliases }) => name === wanted || aliases.includes(wanted));
}

/** The unit that `data.units` states for a column, or else the one in its name, as in `weight_kg` or `hoursPerWeek`. */
export function unitOf(column: string, stated: string | undefined): string | undefined {
  if (stated === undefined) {
    const words = wordsIn(column);
    // What follows "per" is a divisor, which would convert the other way.
    const counted = words.includes('per') ? words.slice(0, words.indexOf('per')) : words;
    return counted.map(unitNamed).findLast(Boolean)?.name;
  }
  const unit = unitNamed(stated);
  if (unit) return unit.name;
  const known = [...new Set(UNITS.map(({ name }) => name))];
  throw new UserError(`data.units gives ${quote(column)} the unknown unit ${quote(stated)}. ${suggest(stated, known)}`);
}

function wordsIn(name: string): string[] {
  return name.split(/[^A-Za-z]+|(?<=[a-z])(?=[A-Z])/).map((word) => word.toLowerCase());
}
