import { UserError } from '../../core/util/errors.js';
import { type DecimalMark, isMissing, parseNumber } from '../../files/tables/numbers.js';
import { quote, quoteSome } from '../../files/wording.js';

const RIGHT = /^(yes|correct|pass|passed|resolved|success|wahr|vrai)$/i;
const WRONG = /^(no|incorrect|wrong|fail|failed|unresolved|failure|falsch|faux)$/i;
/** Squares and sums of larger values would overflow. */
const MAX_VALUE = 1e100;

/** Reads one cell as a result, or as null if it is missing. `where` is asked only for a mistake. */
export function valueReader(
  levels: string[] | undefined,
): (cell: string, mark: DecimalMark, where: () => string) => number | null {
  const places = levels && new Map(levels.map((level, place) => [level.trim().toLowerCase(), place]));
  if (levels && (levels.length < 2 || places?.size !== levels.length)) {
    throw new UserError('--levels takes two or more different words, the worst first, as in bad,fair,good.');
  }
  return (cell, mark, where) => {
    if (places) {
      const place = places.get(cell.toLowerCase());
      if (place !== undefined || isMissing(cell)) return place ?? null;
      throw new UserError(`${where()}: ${quote(cell)} is none of ${quoteSome(levels)}. Add it to --levels.`);
    }
    if (cell === '0' || cell === '1') return Number(cell === '1');
    if (cell === '') return null;
    const value = cell.endsWith('%')
      ? Number((parseNumber(cell.slice(0, -1).trim(), mark) / 100).toPrecision(15))
      : parseNumber(cell, mark);
    if (Math.abs(value) <= MAX_VALUE) return value;
    if (isMissing(cell)) return null;
    if (RIGHT.test(cell) || WRONG.test(cell)) return Number(RIGHT.test(cell));
    throw new UserError(
      `${where()}: ${quote(cell)} is no result. Write a finite number, true or false, ` +
        'or nothing. For grades in words, list them with --levels, the worst first.',
    );
  };
}

/** `a;b`, `a, b` and `['a', 'b']` are all two tags. */
export function tagsIn(cell: string): string[] {
  if (cell === '') return [];
  const isList = /^\[.*\]$/.test(cell);
  return (isList ? cell.slice(1, -1).replace(/["']/g, '') : cell).split(/[;|,]/);
}
