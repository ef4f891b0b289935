import { createRequire } from 'node:module';
import type { PartOfSpeech } from './wordnet.js';

type Inflection = 'base' | 'plural' | 'third' | 'gerund' | 'past' | 'participle';

interface Tagged {
  start: number;
  tags: ReadonlySet<string>;
}

interface Model {
  one: { lexicon: Record<string, unknown> };
}

/** The part of compromise in use; its own declarations leave the inflection methods out. */
interface Compromise {
  (text: string): { compute(what: string): { termList(): { text: string; offset: Tagged; tags: Set<string> }[] } };
  model(): Model;
  methods(): {
    two: {
      transform: {
        noun: Record<'toPlural' | 'toSingular', (word: string, model: Model) => string>;
        verb: {
          toInfinitive(word: string, model: Model, tense: string): string;
          conjugate(word: string, model: Model): Record<string, string | undefined>;
        };
      };
    };
  };
}

const TENSES = { third: 'PresentTense', gerund: 'Gerund', past: 'PastTense', participle: 'Participle' } as const;

let loaded: Compromise | undefined;

/** Loaded on first use, since that takes longer than most commands do. */
function compromise(): Compromise {
  loaded ??= createRequire(import.meta.url)('compromise/two') as Compromise;
  return loaded;
}

/** The tags of an English text's words, such as `Adjective` or `LastName`, by where each word starts. */
export function tag(text: string): Tagged[] {
  const terms = compromise()(text).compute('offset').termList();
  return terms.filter(({ text }) => text).map(({ offset, tags }) => ({ start: offset.start, tags }));
}

export function isInLexicon(word: string): boolean {
  return Object.hasOwn(compromise().model().one.lexicon, word);
}

export function inflect(lemma: string, inflection: Inflection): string {
  if (inflection === 'base') return lemma;
  const { noun, verb } = compromise().methods().two.transform;
  if (inflection === 'plural') return noun.toPlural(lemma, compromise().model());
  const forms = verb.conjugate(lemma, compromise().model());
  return forms[TENSES[inflection]] ?? forms.PastTense ?? lemma;
}

export interface Reading {
  lemma: string;
  inflection: Inflection;
}

/** Every dictionary form and inflection that gives this lower-case word back. The forms need not be real words. */
export function readingsOf(word: string, pos: PartOfSpeech): Reading[] {
  const { noun, verb } = compromise().methods().two.transform;
  const model = compromise().model();
  const inflected: Reading[] =
    pos === 'noun'
      ? [{ lemma: noun.toSingular(word, model), inflection: 'plural' }]
      : Object.entries(pos === 'verb' ? TENSES : {}).map(([inflection, tense]) => ({
          lemma: verb.toInfinitive(word, model, String(tense)),
          inflection: inflection as Inflection,
        }));
  return [
    ...inflected.filter(({ lemma, inflection }) => lemma !== word && inflect(lemma, inflection) === word),
    { lemma: word, inflection: 'base' },
  ];
}
