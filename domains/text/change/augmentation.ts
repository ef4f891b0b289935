import { Random } from '../../../core/util/random.js';
import { synonymsOf } from './lexicon/synonyms.js';
import { parse, replaceWords, type Word } from './words.js';

/** The share of words that the paper recommends. */
const ALPHA = 0.1;

type Replacement = { word: Word; by: string };
/** `words` are open to change, in random order. */
type Technique = (words: Word[], count: number, random: Random) => Replacement[];

const withSynonyms = (words: Word[]): Word[] => words.filter((word) => synonymsOf(word).length > 0);

const TECHNIQUES: Technique[] = [
  (words, count, random) =>
    withSynonyms(words)
      .slice(0, count)
      .map((word) => ({ word, by: random.pick(synonymsOf(word)) })),
  (words, count, random) =>
    withSynonyms(words)
      .slice(0, count)
      .map((source, i) => {
        const word = words[words.length - 1 - i];
        return { word, by: `${word.text} ${random.pick(synonymsOf(source))}` };
      }),
  (words, count) => {
    const swapped = words.slice(0, 2 * Math.min(count, Math.floor(words.length / 2)));
    return swapped.map((word, i) => ({ word, by: swapped[i ^ 1].text }));
  },
  (words, count) => words.slice(0, Math.min(count, words.length - 1)).map((word) => ({ word, by: '' })),
];

/**
 * Easy data augmentation (Wei and Zou, 2019): one of synonym replacement, random insertion, random swap and random
 * deletion. Negations, numbers and names are spared here.
 */
export function easyAugment(text: string, seed: number): string {
  const random = new Random('eda', seed);
  const words = parse(text);
  const open = random.shuffled(words.filter(({ isProtected }) => !isProtected));
  const replacements = random.pick(TECHNIQUES)(open, Math.max(1, Math.round(ALPHA * words.length)), random);
  return replaceWords(text, replacements).replace(/ {2,}/g, ' ').trim();
}
