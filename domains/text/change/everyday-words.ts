// How a word comes out in another dialect, in a chat, from dictation or from a scan.
import { dialectForms, homophonesOf, informalForms } from './lexicon/variants.js';
import { lineBreak, scanError } from './spelling.js';
import { misspelling, type WordOperator } from './word-operators.js';
import { inCaseOf, type Word } from './words.js';

const listed =
  (formsOf: (lowerCase: string, word: Word) => string[]): WordOperator['alternatives'] =>
  (word, random, most) =>
    random
      .shuffled(formsOf(word.text.toLowerCase(), word))
      .slice(0, most)
      .map((form) => inCaseOf(word.text, form));

export const EVERYDAY_WORD_OPERATORS: WordOperator[] = [
  {
    name: 'dialect',
    family: 'dialect',
    action: 'switch between American and British forms of',
    alternatives: listed(dialectForms),
  },
  {
    name: 'informal',
    family: 'dialect',
    action: 'use chat spellings for',
    alternatives: listed((text, { pos }) => informalForms(text, pos === 'verb' || pos === 'adj')),
  },
  { name: 'homophone', family: 'speech', action: 'mishear', alternatives: listed(homophonesOf) },
  { name: 'scan-error', family: 'ocr', action: 'misread a letter of', alternatives: misspelling(scanError) },
  { name: 'line-break', family: 'ocr', action: 'break a line in', alternatives: misspelling(lineBreak) },
];
