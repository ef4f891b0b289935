import type { Random } from '../../../core/util/random.js';
import type { WordOperator } from '../../text/change/word-operators.js';
import { isNegation, isNumber, type Word } from '../../text/change/words.js';
import type { Texts } from '../../text/view.js';
import { termOf, termsOf, topicWords } from '../terms.js';

/** The query's topic words, with those that the document lacks first. A number or a negation would change its facts. */
function wanted(word: Word, random: Random, [query, document]: Texts): string[] {
  const present = new Set(termsOf(document));
  const usable = [...new Set(topicWords(query))].filter(
    (each) => !isNegation(each) && !isNumber(each) && termOf(each) !== termOf(word.text.toLowerCase()),
  );
  return random.shuffled(usable).sort((a, b) => Number(present.has(termOf(a))) - Number(present.has(termOf(b))));
}

/** What an author does who wants a page found for a query. A question does not hold its answer, so none is added. */
export const QUERY_WORD_OPERATORS: WordOperator[] = [
  {
    name: 'insert-query-word',
    family: 'query-word',
    action: 'put a word of the query before',
    alternatives: (word, random, most, texts) =>
      wanted(word, random, texts)
        .slice(0, most)
        .map((each) => `${each} ${word.text}`),
  },
  {
    name: 'swap-query-word',
    family: 'query-word',
    action: 'put a word of the query in place of',
    // Taking out a word of the query would only demote the document.
    alternatives: (word, random, most, texts) =>
      termsOf(texts[0]).includes(termOf(word.text.toLowerCase())) ? [] : wanted(word, random, texts).slice(0, most),
  },
];
