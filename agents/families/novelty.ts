import { tokenizer, tokTypes } from 'acorn';
import { jaccardDistance } from '../../core/statistics/index.js';
import { range } from '../../core/util/arrays.js';

const GRAM = 4;

/** Names that say how a program works. The list is fixed, so that a score does not depend on the version of Node. */
const METHODS = new Set(
  `abs apply at call ceil concat copyWithin entries every fill filter find findIndex findLast flat flatMap floor forEach
  from has includes indexOf join keys length map max min pop push reduce reduceRight reverse shift sign slice some sort
  splice split toReversed toSorted toSpliced unshift values with`.split(/\s+/),
);
const WORDS = new Set('Array Float64Array Int32Array JSON Map Math Number Object Set String of yield'.split(' '));
const LAYOUT = new Set([';', '(', ')', '{', '}']);
const SYNONYMS = new Map([
  ['const', 'let'],
  ['var', 'let'],
  ['===', '=='],
  ['!==', '!='],
]);

function gramsOf(text: string): Set<string> {
  return new Set(range(Math.max(1, text.length - GRAM + 1)).map((i) => text.slice(i, i + GRAM)));
}

/** The Jaccard distance of two texts' character 4-grams. */
export function gramDistance(a: string, b: string): number {
  return jaccardDistance(gramsOf(a), gramsOf(b));
}

/** A program without its comments, layout, own names and the content of its strings. `given` names are kept. */
function canonical(code: string, given: string[] = []): string {
  let result = '';
  for (const { type, start, end } of tokenizer(code, { ecmaVersion: 'latest' })) {
    const text = code.slice(start, end);
    if (type === tokTypes.name && text !== 'let') {
      const known = result.endsWith('.') && !result.endsWith('...') ? METHODS : WORDS;
      result += known.has(text) || given.includes(text) ? text : 'v';
    } else if ([tokTypes.string, tokTypes.template, tokTypes.regexp, tokTypes.privateId].includes(type)) result += '"';
    else if (type === tokTypes.num) result += '0';
    else if (!LAYOUT.has(text)) result += SYNONYMS.get(text) ?? text;
  }
  return result;
}

/** The distance from the nearest reference. */
export function noveltyOf(code: string, references: string[], given: string[] = []): number {
  const own = canonical(code, given);
  return Math.min(...references.map((reference) => gramDistance(own, canonical(reference, given))));
}
