// Swaps of what a text is about. They are exempt from the cap on changed words, and alike in both texts of a pair.
import { Random } from '../../../core/util/random.js';
import { NAMES, PLACES } from './lexicon/word-lists.js';
import { parse, replaceWords, splitWords, type Word } from './words.js';

/** What may stand in a word's place; none where it stays. */
type Options = (word: Word, text: string) => string[];

export interface Swap {
  name: string;
  family: string;
  description: string;
  apply(texts: string[], open: number[], seed: number): string[];
}

const namesLike: Options = ({ tags, text }) => {
  if (!tags.has('Person') || !/^\p{L}{2,}$/u.test(text)) return [];
  if (tags.has('LastName')) return NAMES.last;
  // A name of unknown gender stays, or a pronoun might no longer agree.
  return tags.has('FemaleName') ? NAMES.female : tags.has('MaleName') ? NAMES.male : [];
};

const placesLike: Options = (word, text) => {
  // A name of several words, as "New York", would be swapped by halves.
  const isBeside = ({ start, end, tags }: Word): boolean =>
    tags.has('Place') && (end + 1 === word.start || start - 1 === word.end);
  if (word.tags.has('Person') || parse(text).some(isBeside)) return [];
  return word.tags.has('City') ? PLACES.cities : word.tags.has('Country') ? PLACES.countries : [];
};

/** Smaller numbers, and those of a rating or a share, may be the very thing that the label is about. */
const LEAST_SWAPPED = 13;
const RATING = /(out of|\/) ?$|^ ?(%|percent|\/|out of|stars?|points?)/i;

const numbersLike: Options = ({ text: digits, start, end }, text) => {
  const value = /^[1-9]\d{1,5}$/.test(digits) ? Number(digits) : 0;
  if (value < LEAST_SWAPPED || [text.slice(0, start), text.slice(end)].some((side) => RATING.test(side))) return [];
  return [-2, -1, 1, 2].map((by) => String(value + by));
};

const bare = (word: string): string => word.toLowerCase().replace(/['’]s$/, '');

/**
 * A word that also occurs in a text that is not open to change stays, so that a pair still speaks of the same things.
 * With `onlyShared`, so does one that the other text lacks, since its label may rest on how the two relate.
 */
function swapping(stream: string, optionsOf: Options, onlyShared = false): Swap['apply'] {
  const wordsIn = (some: string[]): Set<string> => new Set(some.flatMap(splitWords).map(({ text }) => bare(text)));
  return (texts, open, seed) => {
    const fixed = wordsIn(texts.filter((_, field) => !open.includes(field)));
    const [taken, each] = [wordsIn(texts), texts.map((text) => wordsIn([text]))];
    const swapped = new Map<string, string>();
    for (const field of open) {
      for (const word of parse(texts[field]).filter(({ isProtected }) => isProtected)) {
        const key = bare(word.text);
        const free = optionsOf(word, texts[field]).filter((option) => !taken.has(option.toLowerCase()));
        const stays = fixed.has(key) || (onlyShared && !each.every((words) => words.has(key)));
        if (free.length === 0 || stays || swapped.has(key)) continue;
        const by = new Random(stream, seed, key).pick(free);
        swapped.set(key, by);
        taken.add(by.toLowerCase());
      }
    }
    return texts.map((text, field) => {
      const replacements = (open.includes(field) ? parse(text) : []).flatMap((word) => {
        const other = word.isProtected && swapped.get(bare(word.text));
        if (!other) return [];
        const by = other + word.text.slice(bare(word.text).length);
        return [{ word, by: word.text === word.text.toLowerCase() ? by.toLowerCase() : by }];
      });
      return replaceWords(text, replacements);
    });
  };
}

export const SWAP_NAMES: Swap = {
  name: 'swap-names',
  family: 'names',
  description: "swap people's names",
  apply: swapping('name', namesLike),
};

export const FURTHER_SWAPS: Swap[] = [
  { name: 'swap-places', family: 'names', description: 'swap places', apply: swapping('place', placesLike, true) },
  {
    name: 'swap-numbers',
    family: 'numbers',
    description: 'move years and counts by one or two',
    apply: swapping('number', numbersLike, true),
  },
];
