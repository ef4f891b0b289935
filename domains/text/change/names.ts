import { Random } from '../../../core/util/random.js';
import { NAMES } from './lexicon/word-lists.js';
import { parse, replaceWords, splitWords, type Word } from './words.js';

function namesLike({ tags, isProtected, text }: Word): string[] | null {
  if (!isProtected || !tags.has('Person') || !/^\p{L}{2,}$/u.test(text)) return null;
  if (tags.has('LastName')) return NAMES.last;
  // A name of unknown gender stays, or a pronoun might no longer agree.
  return tags.has('FemaleName') ? NAMES.female : tags.has('MaleName') ? NAMES.male : null;
}

const bare = (word: string): string => word.toLowerCase().replace(/['’]s$/, '');

/**
 * Gives people other names, the same ones wherever they are mentioned. A name that also occurs in a text that is not
 * open to change stays, so that a pair still speaks of the same people.
 */
export function swapNames(texts: string[], open: number[], seed: number): string[] {
  const wordsIn = (some: string[]): Set<string> => new Set(some.flatMap(splitWords).map(({ text }) => bare(text)));
  const fixed = wordsIn(texts.filter((_, field) => !open.includes(field)));
  const taken = wordsIn(texts);
  const newNames = new Map<string, string>();
  for (const word of open.flatMap((field) => parse(texts[field]))) {
    const name = bare(word.text);
    const free = namesLike(word)?.filter((each) => !taken.has(each.toLowerCase())) ?? [];
    if (free.length === 0 || fixed.has(name) || newNames.has(name)) continue;
    const by = new Random('name', seed, name).pick(free);
    newNames.set(name, by);
    taken.add(by.toLowerCase());
  }
  return texts.map((text, field) => {
    const replacements = (open.includes(field) ? parse(text) : []).flatMap((word) => {
      const name = word.isProtected && newNames.get(bare(word.text));
      if (!name) return [];
      const by = name + word.text.slice(bare(word.text).length);
      return [{ word, by: word.text === word.text.toLowerCase() ? by.toLowerCase() : by }];
    });
    return replaceWords(text, replacements);
  });
}
