import { LRUCache } from 'lru-cache';
import { tag } from './lexicon/grammar.js';
import { FUNCTION_WORDS, NEGATIONS, NUMBER_WORDS } from './lexicon/word-lists.js';
import { type PartOfSpeech, sensesOf } from './lexicon/wordnet.js';

/** A word and its place in a text, in UTF-16 units. */
export interface Span {
  text: string;
  start: number;
  end: number;
}

export interface Word extends Span {
  /** Null for a function word, and for anything else that has no synonyms. */
  pos: PartOfSpeech | null;
  tags: ReadonlySet<string>;
  /** A negation, a number, a name, an address or a contraction: no word operator touches it. */
  isProtected: boolean;
}

/** An address or tag; a number; a word with its contraction; or the `'s` that a tokenized corpus sets apart. */
const WORD =
  /(?:https?:\/\/|www\.)\S+|<\/?[a-z]+ ?\/?>|-[lr][rsc]b-|[@#]\w+(?:\.\w+)*|\p{N}+(?:[.,:]\p{N}+)+|[\p{L}\p{N}][\p{L}\p{M}\p{N}]*(?:['’]\p{L}+)*|(?<=\s)['’](?:s|re|ve|ll|d|m)\b/giu;
const PLAIN_WORD = /^[\p{L}\p{M}]+$/u;
const PARTS: [tag: string, pos: PartOfSpeech][] = [
  ['Adjective', 'adj'],
  ['Adverb', 'adv'],
  ['Verb', 'verb'],
  ['Noun', 'noun'],
];
const NO_TAGS: ReadonlySet<string> = new Set();

const parsed = new LRUCache<string, Word[]>({ max: 5000, memoMethod: parseAnew });

export function splitWords(text: string): Span[] {
  return Array.from(text.matchAll(WORD), ({ 0: word, index }) => ({
    text: word,
    start: index,
    end: index + word.length,
  }));
}

export function isNegation(word: string): boolean {
  return NEGATIONS.has(word.toLowerCase()) || /n['’]t$/i.test(word);
}

export function isNumber(word: string): boolean {
  return /^\p{N}/u.test(word) || NUMBER_WORDS.has(word.toLowerCase().replace(/s$/, ''));
}

const isCapitalised = (word: string): boolean => /^\p{Lu}/u.test(word);

function startsSentence(text: string, start: number): boolean {
  return /(^|[.!?:\n])[\s"'“‘([]*$/.test(text.slice(Math.max(0, start - 8), start));
}

function isName(text: string, span: Span, tags: ReadonlySet<string>, capitalsTell: boolean): boolean {
  if (capitalsTell && isCapitalised(span.text) && !startsSentence(text, span.start)) return true;
  if (!['Person', 'Place', 'Organization'].some((name) => tags.has(name))) return false;
  // Without a capital, "grace" and "will" are the common words.
  return isCapitalised(span.text) || !sensesOf(span.text.toLowerCase()).some(({ count }) => count > 1);
}

/** A text's words with their parts of speech. */
export const parse = (text: string): Word[] => parsed.memo(text);

function parseAnew(text: string): Word[] {
  const spans = splitWords(text);
  const tagsAt = new Map(tag(text).map(({ start, tags }) => [start, tags]));
  // In a headline or a shouted text, a capital marks no name.
  const capitalsTell = spans.filter((span) => isCapitalised(span.text)).length <= Math.max(2, 0.75 * spans.length);
  return spans.map((span, place) => {
    const tags = tagsAt.get(span.start) ?? NO_TAGS;
    const isProtected =
      !PLAIN_WORD.test(span.text) ||
      isNegation(span.text) ||
      /^n['’]t$/i.test(spans[place + 1]?.text ?? '') ||
      isNumber(span.text) ||
      text[span.end] === '@' ||
      isName(text, span, tags, capitalsTell);
    const isInCompound = text[span.start - 1] === '-' || text[span.end] === '-';
    const isContent = !(isProtected || isInCompound || FUNCTION_WORDS.has(span.text.toLowerCase()));
    const pos = (isContent && PARTS.find(([name]) => tags.has(name))?.[1]) || null;
    return { ...span, tags, pos, isProtected };
  });
}

/** How far a word's context reaches to each side, in characters, where no sentence ends sooner. */
const CONTEXT = 250;

/** The sentence that a word stands in, and its place there. In a long text, a model would overlook one changed word. */
export function sentenceAround(text: string, word: Span): { sentence: string; span: Span } {
  const from = Math.max(0, word.start - CONTEXT);
  const ends = [...text.slice(from, word.start).matchAll(/[.!?]\s+(?=\p{Lu})|\n/gu)].at(-1);
  const start = ends ? from + ends.index + ends[0].length : from;
  const rest = text.slice(word.end, word.end + CONTEXT);
  const length = /[.!?](?=\s+\p{Lu})|\n/u.exec(rest)?.index ?? rest.length;
  const span = { text: word.text, start: word.start - start, end: word.end - start };
  return { sentence: text.slice(start, word.end + length + 1), span };
}

/** `word` in the case of `model`: shouted, capitalised or as it is. */
export function inCaseOf(model: string, word: string): string {
  if (model.length > 1 && model === model.toUpperCase()) return word.toUpperCase();
  return isCapitalised(model) ? capitalise(word) : word;
}

export function capitalise(text: string): string {
  return text.replace(/\p{L}/u, (letter) => letter.toUpperCase());
}

function startsWithVowelSound(word: string): boolean {
  if (/^(hour|honest|honou?r|heir)/i.test(word)) return true;
  return /^[aeiou]/i.test(word) && !/^(uni[^nm]|us[eu]|ut[io]|ubi|eu|one)/i.test(word);
}

/** Puts other words in the places of these. An "a" or "an" before one is made to agree with it. */
export function replaceWords(text: string, replacements: { word: Span; by: string }[]): string {
  let [result, from] = ['', 0];
  for (const { word, by } of replacements.toSorted((a, b) => a.word.start - b.word.start)) {
    const before = text.slice(from, word.start);
    const isNewSound = by !== '' && startsWithVowelSound(by) !== startsWithVowelSound(word.text);
    const article = startsWithVowelSound(by) ? '$1n ' : '$1 ';
    result += (isNewSound ? before.replace(/(?<=^|[\s("“])(a)n? $/i, article) : before) + by;
    from = word.end;
  }
  return result + text.slice(from);
}
