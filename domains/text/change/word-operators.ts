import type { Random } from '../../../core/util/random.js';
import type { Texts } from '../view.js';
import { isRealWord, synonymsOf } from './lexicon/synonyms.js';
import { asciiLookAlike, doubleLetter, dropLetter, otherAlphabet, swapLetters, wrongKey } from './spelling.js';
import type { Word } from './words.js';

/** A way to put another word in the place of one. */
export interface WordOperator {
  name: string;
  family: string;
  /** Starts a step's description, in the imperative, before "nouns near the end". */
  action: string;
  /** Invisible to a model that lower-cases its input. */
  needsCase?: boolean;
  /** Its replacements are other words, so the guard has to agree that the meaning stays. */
  rewords?: boolean;
  /** At most `most` replacements for a word that is not protected. It stands in `text`, which is one of the `texts`. */
  alternatives(word: Word, random: Random, most: number, texts: Texts, text: string): string[] | Promise<string[]>;
}

/** A slip that spells another word ("good", "god") changes the meaning, so it is left out. */
export function misspelling(spell: (word: string) => string[]): WordOperator['alternatives'] {
  return ({ text }, random, most) => {
    const kept: string[] = [];
    for (const spelling of random.shuffled([...new Set(spell(text))])) {
      if (kept.length < most && spelling !== text && !isRealWord(spelling)) kept.push(spelling);
    }
    return kept;
  };
}

export const WORD_OPERATORS: WordOperator[] = [
  {
    name: 'synonym',
    family: 'synonym',
    action: 'use synonyms for',
    rewords: true,
    alternatives: (word, random, most) => random.shuffled(synonymsOf(word).slice(0, Math.max(3, most))).slice(0, most),
  },
  { name: 'swap-letters', family: 'typo', action: 'swap two letters in', alternatives: misspelling(swapLetters) },
  { name: 'drop-letter', family: 'typo', action: 'drop a letter from', alternatives: misspelling(dropLetter) },
  { name: 'double-letter', family: 'typo', action: 'double a letter in', alternatives: misspelling(doubleLetter) },
  { name: 'wrong-key', family: 'typo', action: 'hit a neighbouring key in', alternatives: misspelling(wrongKey) },
  {
    name: 'homoglyph',
    family: 'look-alike',
    action: 'put a Cyrillic look-alike into',
    alternatives: misspelling(otherAlphabet),
  },
  {
    name: 'ascii-look-alike',
    family: 'look-alike',
    action: 'put an ASCII look-alike (0 for o) into',
    alternatives: misspelling(asciiLookAlike),
  },
  {
    name: 'capitals',
    family: 'case',
    action: 'use capitals for',
    needsCase: true,
    alternatives: ({ text }) => (text === text.toUpperCase() ? [] : [text.toUpperCase()]),
  },
];
