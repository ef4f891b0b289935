// The operators that put another word in a word's place, and so may change what the sentence says.
import { LRUCache } from 'lru-cache';
import { MaskedModel } from '../../../models/text/masked-model.js';
import type { Resources } from '../../domain.js';
import type { AuxiliaryModel } from '../view.js';
import type { Guard } from './guard.js';
import { areAlike } from './lexicon/synonyms.js';
import { FUNCTION_WORDS } from './lexicon/word-lists.js';
import type { WordOperator } from './word-operators.js';
import { inCaseOf, isNegation, isNumber, replaceWords, sentenceAround, type Word } from './words.js';

export const IN_CONTEXT = 'in-context';

const PROPOSED = 100;
const OFFERED = 6;

/** A masked model also proposes opposites and mere neighbours, and the guard lets too many of those through. */
function fits(word: Word, other: string): boolean {
  const isPlain = /^[a-z]{3,}$/.test(other) && !FUNCTION_WORDS.has(other) && !isNegation(other) && !isNumber(other);
  // WordNet calls "higher" similar to "high".
  return isPlain && !other.startsWith(word.text.toLowerCase()) && areAlike(word, other);
}

export function inContext({ stored, source }: AuxiliaryModel, resources: Resources): WordOperator {
  let opened: Promise<MaskedModel> | undefined;
  const known = new LRUCache<string, string[]>({ max: 50_000 });
  return {
    name: IN_CONTEXT,
    family: 'in-context',
    action: 'use words that fit the context for',
    rewords: true,
    async alternatives(word, _random, most, _texts, text) {
      if (!word.pos) return [];
      const { sentence, span } = sentenceAround(text, word);
      const key = `${span.start} ${sentence}`;
      let others = known.get(key);
      if (!others) {
        opened ??= resources.open(stored, source).then(MaskedModel.of);
        const proposed = (await (await opened).fill(sentence, span, PROPOSED)).map((each) => each.toLowerCase());
        others = [...new Set(proposed)].filter((each) => fits(word, each)).slice(0, OFFERED);
        known.set(key, others);
      }
      return others.slice(0, most).map((other) => inCaseOf(word.text, other));
    },
  };
}

/** A recipe wants one replacement, and gets the first of so many that the guard lets through. */
const LEAST_TRIED = 3;

/** The operator with only those replacements that keep their sentence's meaning. */
export function guarded(operator: WordOperator, guard: Guard): WordOperator {
  return {
    ...operator,
    async alternatives(word, random, most, texts, text) {
      const others = await operator.alternatives(word, random, Math.max(most, LEAST_TRIED), texts, text);
      const { sentence, span } = sentenceAround(text, word);
      const kept: string[] = [];
      while (kept.length < most && others.length > 0) {
        const next = others.splice(0, most - kept.length);
        const rewordings = next.map((by) => replaceWords(sentence, [{ word: span, by }]));
        const passed = await guard.keepMeaning(sentence, rewordings);
        kept.push(...next.filter((_, i) => passed[i]));
      }
      return kept;
    },
  };
}
