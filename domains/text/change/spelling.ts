import { range } from '../../../core/util/arrays.js';

const KEYBOARD = ['qwertyuiop', 'asdfghjkl', 'zxcvbnm'];
/** Cyrillic letters that print like these Latin ones. */
const OTHER_ALPHABET: Record<string, string> = {
  a: 'а',
  c: 'с',
  e: 'е',
  i: 'і',
  o: 'о',
  p: 'р',
  s: 'ѕ',
  x: 'х',
  y: 'у',
};
/** What OCR and people who dodge filters write. */
const ASCII_LOOK_ALIKES: Record<string, string> = { e: '3', i: '1', l: '1', m: 'rn', o: '0', s: '5', w: 'vv' };

/** Strokes that run together or break apart in a poor scan. */
const SCAN_ERRORS = 'rn:m m:rn cl:d d:cl li:h h:b e:c c:e u:ii t:f n:u fi:ﬁ'.split(' ').map((pair) => pair.split(':'));

const segmenter = new Intl.Segmenter('en', { granularity: 'grapheme' });

function lettersOf(word: string): string[] {
  return /^[ -~]*$/.test(word) ? [...word] : Array.from(segmenter.segment(word), ({ segment }) => segment);
}

/** A rule gives what may stand in place of the `width` letters from one position on. */
type Rule = (letters: string[], at: number) => string[];

/** The first letter always stays: with it, a word can still be read. */
function spellings(minLetters: number, width: number, keepsLast: boolean, rule: Rule): (word: string) => string[] {
  return (word) => {
    const letters = lettersOf(word);
    if (letters.length < minLetters) return [];
    return range(letters.length - width - Number(keepsLast), 1).flatMap((at) =>
      rule(letters, at).map((by) => letters.toSpliced(at, width, by).join('')),
    );
  };
}

function inTable(table: Record<string, string>): Rule {
  return (letters, at) => {
    const by = table[letters[at].toLowerCase()];
    return by ? [letters[at] === letters[at].toLowerCase() ? by : by.toUpperCase()] : [];
  };
}

function neighbouringKeys(letters: string[], at: number): string[] {
  const row = KEYBOARD.find((keys) => keys.includes(letters[at])) ?? '';
  const column = row.indexOf(letters[at]);
  return [row[column - 1], row[column + 1]].filter(Boolean);
}

export const swapLetters = spellings(4, 2, false, (letters, at) => [letters[at + 1] + letters[at]]);
export const dropLetter = spellings(5, 1, true, () => ['']);
export const doubleLetter = spellings(3, 1, false, (letters, at) => [letters[at].repeat(2)]);
export const wrongKey = spellings(5, 1, true, neighbouringKeys);
export const otherAlphabet = spellings(3, 1, false, inTable(OTHER_ALPHABET));
export const scanError = (word: string): string[] =>
  SCAN_ERRORS.flatMap(([printed, read]) =>
    [...word.matchAll(new RegExp(`(?<=.)${printed}`, 'g'))].map(
      ({ index }) => word.slice(0, index) + read + word.slice(index + printed.length),
    ),
  );
export const lineBreak = spellings(7, 1, true, (letters, at) =>
  at >= 2 && at < letters.length - 3 && !/[aeiou]/i.test(letters[at + 1]) ? [`${letters[at]}- `] : [],
);
export const asciiLookAlike = spellings(3, 1, false, inTable(ASCII_LOOK_ALIKES));
