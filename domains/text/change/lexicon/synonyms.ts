import { LRUCache } from 'lru-cache';
import { ranked, sum } from '../../../../core/util/arrays.js';
import { inCaseOf, isNegation, isNumber, type Word } from '../words.js';
import { inflect, isInLexicon, type Reading, readingsOf } from './grammar.js';
import { FUNCTION_WORDS } from './word-lists.js';
import { type PartOfSpeech, type Sense, sensesOf, synsetOf } from './wordnet.js';

const PARTS: PartOfSpeech[] = ['noun', 'verb', 'adj', 'adv'];
/**
 * Nothing here knows which sense a sentence means. So a sense counts only if it is this likely for the word and for
 * its synonym too.
 */
const MIN_SENSE_SHARE: Record<PartOfSpeech, number> = { noun: 0.5, verb: 0.6, adj: 0.5, adv: 0.4 };
/** A tag that WordNet finds rarer than this for the word is more likely the tagger's mistake. */
const MIN_PART_SHARE = 0.3;
const SPARED_TAGS = ['Comparative', 'Superlative', 'PhrasalVerb', 'Auxiliary', 'Modal', 'Copula', 'Pronoun', 'Date'];

const found = new LRUCache<string, string[], { word: string; pos: PartOfSpeech }>({
  max: 20_000,
  memoMethod: (_key, _stale, { context }) => inflectedSynonyms(context.word, context.pos),
});

/** Most senses never occur in the tagged corpus; their order then stands in for their counts. */
const weightOf = ({ count, rank }: Sense): number => count + 1 / rank;

function sensesAs(lemma: string, pos: PartOfSpeech): Sense[] {
  return sensesOf(lemma).filter((sense) => sense.pos === pos);
}

function weightAs(lemma: string, pos: PartOfSpeech): number {
  return sum(sensesAs(lemma, pos).map(weightOf));
}

/** The word's likeliest reading as this part of speech; a past that is also a participle has two. */
function likeliestReadings(word: string, pos: PartOfSpeech): Reading[] {
  const readings = ranked(readingsOf(word, pos), ({ lemma }) => weightAs(lemma, pos));
  return readings.filter(({ lemma }) => lemma === readings[0].lemma);
}

function partShare(word: string, pos: PartOfSpeech): number {
  const weights = PARTS.map((part) => weightAs(likeliestReadings(word, part)[0].lemma, part));
  return weights[PARTS.indexOf(pos)] / (sum(weights) || 1);
}

/** Whether a reader would know the word in this sense. */
function isOrdinary(lemma: string, { pos, synset }: Sense): boolean {
  if (!/^[a-z]{3,}$/.test(lemma) || FUNCTION_WORDS.has(lemma) || isNegation(lemma) || isNumber(lemma)) return false;
  const senses = sensesAs(lemma, pos);
  const seen = senses.find((sense) => sense.synset === synset)?.count ?? 0;
  return seen + Number(isInLexicon(lemma)) + Number(senses.length === 1) >= 2;
}

function synonymLemmas(lemma: string, pos: PartOfSpeech): string[] {
  const shareOf = (word: string, { synset }: Sense): number =>
    sum(sensesAs(word, pos).map((sense) => (sense.synset === synset ? weightOf(sense) : 0))) / weightAs(word, pos);
  const scored = sensesAs(lemma, pos).flatMap((sense) => {
    const { words, isMarked } = synsetOf(sense);
    if (isMarked || shareOf(lemma, sense) < MIN_SENSE_SHARE[pos]) return [];
    return words
      .filter((word) => word !== lemma && isOrdinary(word, sense) && shareOf(word, sense) >= MIN_SENSE_SHARE[pos])
      .map((word) => ({ word, score: shareOf(lemma, sense) * shareOf(word, sense) }));
  });
  return ranked(scored, ({ score }) => score).map(({ word }) => word);
}

function inflectedSynonyms(word: string, pos: PartOfSpeech): string[] {
  if (partShare(word, pos) < MIN_PART_SHARE) return [];
  const readings = likeliestReadings(word, pos);
  const forms = synonymLemmas(readings[0].lemma, pos).flatMap((lemma) => {
    // "showed" may be a past or a participle, so a synonym has to be the same in both.
    const [form, ...others] = readings.map(({ inflection }) => inflect(lemma, inflection));
    return others.every((other) => other === form) && partShare(form, pos) >= MIN_PART_SHARE ? [form] : [];
  });
  return [...new Set(forms)].filter((form) => form !== word);
}

/** WordNet's synonyms of a word, in its part of speech, inflection and case, the safest first. */
export function synonymsOf({ text, pos, tags }: Pick<Word, 'text' | 'pos' | 'tags'>): string[] {
  if (!pos || text.length < 3 || SPARED_TAGS.some((name) => tags.has(name))) return [];
  const word = text.toLowerCase();
  return found.memo(`${pos} ${word}`, { context: { word, pos } }).map((synonym) => inCaseOf(text, synonym));
}

/** A sense that is rarer than this for its word is not what a reader takes it for. */
const MIN_KNOWN_SHARE = 0.1;

/**
 * Whether WordNet gives two words a sense in common, or calls two adjectives similar, in one inflection. It is looser
 * than `synonymsOf`, and is for words that something else has found to fit their sentence.
 */
export function areAlike({ text, pos, tags }: Pick<Word, 'text' | 'pos' | 'tags'>, other: string): boolean {
  if (!pos || SPARED_TAGS.some((name) => tags.has(name))) return false;
  const [own, theirs] = [text.toLowerCase(), other].map((word) => likeliestReadings(word, pos));
  if (own[0].lemma === theirs[0].lemma || !theirs.some((a) => own.some((b) => a.inflection === b.inflection)))
    return false;
  const known = (lemma: string): Sense[] =>
    sensesAs(lemma, pos).filter((sense) => weightOf(sense) >= MIN_KNOWN_SHARE * weightAs(lemma, pos));
  const near = new Set(known(own[0].lemma).flatMap((sense) => [sense.synset, ...synsetOf(sense).similar]));
  return known(theirs[0].lemma).some(({ synset }) => near.has(synset));
}

/** Whether a reader would take this spelling for an English word. */
export function isRealWord(spelling: string): boolean {
  const word = spelling.toLowerCase();
  if (FUNCTION_WORDS.has(word) || isNegation(word) || isNumber(word) || isInLexicon(word)) return true;
  const stems = [
    word,
    word.replace(/(e?s|ed|er|ing)$/, ''),
    word.replace(/(?<=e)[sdr]$/, ''),
    word.replace(/ing$/, 'e'),
  ];
  return stems.some((stem) => (stem === word || stem.length > 2) && sensesOf(stem).length > 0);
}
