import { sum } from '../../../core/util/arrays.js';

/** A function from a list to a list: here, to compute the truth, and as the JavaScript that people usually write. */
export interface Primitive {
  name: string;
  description: string;
  apply(list: number[]): number[];
  /** The array method that does it, and its arguments. */
  method: 'map' | 'filter' | 'sort' | 'slice' | 'reverse';
  argument: string;
  /** The body of a loop over `xs[i]` that fills `out`. */
  loop: string;
}

function mapping(name: string, description: string, change: (x: number) => number, source: string): Primitive {
  const loop = `out.push(${source.replaceAll('x', 'xs[i]')});`;
  return { name, description, apply: (list) => list.map(change), method: 'map', argument: `x => ${source}`, loop };
}

function filtering(name: string, kind: string, keep: (x: number) => boolean, source: string): Primitive {
  return {
    name,
    description: `keep only the ${kind} numbers`,
    apply: (list) => list.filter(keep),
    method: 'filter',
    argument: `x => ${source}`,
    loop: `if (${source.replaceAll('x', 'xs[i]')}) out.push(xs[i]);`,
  };
}

function sorting(name: string, first: string, sign: number): Primitive {
  return {
    name,
    description: `sort the numbers, ${first} first`,
    apply: (list) => list.toSorted((a, b) => sign * (a - b)),
    method: 'sort',
    argument: `(a, b) => ${sign > 0 ? 'a - b' : 'b - a'}`,
    loop: `let j = i; while (j > 0 && out[j - 1] ${sign > 0 ? '>' : '<'} xs[i]) { out[j] = out[j - 1]; j--; } out[j] = xs[i];`,
  };
}

function rotating(name: string, description: string, shift: number, position: string): Primitive {
  return {
    name,
    description,
    apply: (list) => list.map((_, i) => list[(i + shift + list.length) % list.length]),
    method: 'map',
    argument: `(x, i, xs) => xs[(${position}) % xs.length]`,
    loop: `out.push(xs[(${position}) % xs.length]);`,
  };
}

export const PRIMITIVES: Primitive[] = [
  mapping('increment', 'add 1 to each number', (x) => x + 1, 'x + 1'),
  mapping('decrement', 'subtract 1 from each number', (x) => x - 1, 'x - 1'),
  mapping('negate', 'change the sign of each number', (x) => 0 - x, '-x'),
  mapping('twice', 'double each number', (x) => x * 2, 'x * 2'),
  filtering('keepEven', 'even', (x) => x % 2 === 0, 'x % 2 === 0'),
  filtering('keepOdd', 'odd', (x) => x % 2 !== 0, 'x % 2 !== 0'),
  filtering('keepPositive', 'positive', (x) => x > 0, 'x > 0'),
  filtering('keepNegative', 'negative', (x) => x < 0, 'x < 0'),
  sorting('sortUp', 'smallest', 1),
  sorting('sortDown', 'largest', -1),
  rotating('rotateLeft', 'move the first number, if any, to the end', 1, 'i + 1'),
  rotating('rotateRight', 'move the last number, if any, to the front', -1, 'i - 1 + xs.length'),
  {
    name: 'dropFirst',
    description: 'remove the first number, if any',
    apply: (list) => list.slice(1),
    method: 'slice',
    argument: '1',
    loop: 'if (i > 0) out.push(xs[i]);',
  },
  {
    name: 'dropLast',
    description: 'remove the last number, if any',
    apply: (list) => list.slice(0, -1),
    method: 'slice',
    argument: '0, -1',
    loop: 'if (i < xs.length - 1) out.push(xs[i]);',
  },
  {
    name: 'backwards',
    description: 'reverse the order',
    apply: (list) => list.toReversed(),
    method: 'reverse',
    argument: '',
    loop: 'out.push(xs[xs.length - 1 - i]);',
  },
  {
    name: 'runningSum',
    description: 'replace each number by the sum of it and all before it',
    apply: (list) => list.map((_, i) => sum(list.slice(0, i + 1))),
    method: 'map',
    argument: '(x, i, xs) => xs.reduce((total, y, j) => (j <= i ? total + y : total), 0)',
    loop: 'out.push(xs[i] + (i > 0 ? out[i - 1] : 0));',
  },
];

export function primitiveNamed(name: string): Primitive {
  const primitive = PRIMITIVES.find((candidate) => candidate.name === name);
  if (!primitive) throw new Error(`There is no primitive "${name}"`);
  return primitive;
}

export function runProgram(program: Primitive[], input: number[]): number[] {
  return program.reduce((list, step) => step.apply(list), input);
}
