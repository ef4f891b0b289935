import { expect, test } from 'vitest';
import { Random } from '../../../../core/util/random.js';
import { easyAugment } from '../../../../domains/text/change/augmentation.js';
import { synonymsOf } from '../../../../domains/text/change/lexicon/synonyms.js';
import { sensesOf } from '../../../../domains/text/change/lexicon/wordnet.js';
import { REWRITERS } from '../../../../domains/text/change/rewriters.js';
import { SWAP_NAMES } from '../../../../domains/text/change/swaps.js';
import { WORD_OPERATORS } from '../../../../domains/text/change/word-operators.js';
import { parse, replaceWords, type Word } from '../../../../domains/text/change/words.js';

const wordIn = (text: string, word: string): Word => parse(text).find((each) => each.text === word) as Word;

function alternatives(operator: string, word: string): string[] {
  const found = WORD_OPERATORS.find(({ name }) => name === operator);
  return found?.alternatives(parse(word)[0], new Random(0), 100, [word]).sort() ?? [];
}

test('WordNet is searched from its first entry to its last', () => {
  expect(["'hood", 'film', 'zyrian', 'fil', 'zzzz', ''].map((word) => sensesOf(word).length)).toEqual([
    1, 7, 1, 0, 0, 0,
  ]);
});

test.each([
  ['These movies are long.', 'movies', 'films'],
  ['She bought a car.', 'bought', 'purchased'],
  ['She buys cars.', 'buys', 'purchases'],
  ['She is buying cars.', 'buying', 'purchasing'],
  ['Wonderful acting saves it.', 'Wonderful', 'Marvelous'],
])('a synonym keeps the inflection and the case: %s', (text, word, synonym) => {
  expect(synonymsOf(wordIn(text, word))).toContain(synonym);
});

test('a synonym keeps the part of speech, and is no rare sense of the word', () => {
  expect(synonymsOf(wordIn('They film the scene.', 'film'))).not.toContain('movie');
  expect(synonymsOf(wordIn('It is a funny story.', 'funny'))).not.toContain('suspicious');
});

test('negations, numbers, names and addresses are protected', () => {
  const words = parse("It does n't cost 3.50 or ten euros in Vilnius , says Anna at www.a.org/b , and never will");
  expect(words.filter(({ isProtected }) => isProtected).map(({ text }) => text)).toEqual(
    "does n't 3.50 ten Vilnius Anna www.a.org/b never".split(' '),
  );
});

test('an article agrees with the word that now follows it', () => {
  const text = 'A funny film with an ugly end';
  const replacements = Object.entries({ funny: 'amusing', ugly: 'useless' }).map(([word, by]) => ({
    word: wordIn(text, word),
    by,
  }));
  expect(replaceWords(text, replacements)).toBe('An amusing film with a useless end');
});

test('a typo keeps the first letter, and never spells another word', () => {
  expect(alternatives('swap-letters', 'trial')).toEqual(['tiral', 'trila']);
  expect(alternatives('drop-letter', 'paint')).toEqual(['pait']);
  expect(alternatives('double-letter', 'god')).toEqual(['godd']);
  expect(alternatives('ascii-look-alike', 'slow')).toEqual(['s1ow', 'sl0w', 'slovv']);
  expect(alternatives('homoglyph', 'bad')).toEqual(['b\u0430d']);
});

test('an accent moves with its letter', () => {
  expect(alternatives('swap-letters', 'cafe\u0301')).toEqual(['cae\u0301f', 'cfae\u0301']);
});

test.each<[string, number, string, string?]>([
  ['reorder', 0, 'Although it is long, the film works well.', 'The film works well, although it is long.'],
  ['reorder', 0, 'we left the room because it stank .', 'because it stank , we left the room .'],
  ['reorder', 0, 'Sadly, I slept.', 'I slept, sadly.'],
  ['reorder', 0, 'It is not good because it is long.'],
  ['reorder', 0, 'He acts as if he cared.'],
  ['reorder', 1, 'An odd and funny film', 'A funny and odd film'],
  ['reorder', 1, 'It is too sweet and funny'],
  ['contraction', 0, 'It is what it is.', "It's what it is."],
  ['contraction', 1, "it 's good and it's been fun", "it is good and it's been fun"],
  ['opening-clause', 0, 'The end.', 'Anyway, the end.'],
  ['opening-clause', 0, 'Anna left.', 'Anyway, Anna left.'],
  ['closing-clause', 3, 'it works .', 'it works , in fact .'],
  ['punctuation', 2, 'It works.', 'It works!'],
  ['punctuation', 2, 'Does it work?'],
  ['punctuation', 3, 'Fine, at 1,000', 'Fine at 1,000'],
])('%s %i rewrites "%s" soundly, or not at all', (name, variant, text, expected = text) => {
  expect(REWRITERS.find((each) => each.name === name)?.variants[variant].rewrite(text)).toBe(expected);
});

test('a name changes alike in both texts of a pair, and not at all if one of them is closed', () => {
  const pair = ['Anna thanked Peter.', "It was Anna's idea."];
  const [first, second] = SWAP_NAMES.apply(pair, [0, 1], 1);
  const [she, , he] = first.split(/[ .]/);
  expect([she, he].filter((name) => pair[0].includes(name))).toEqual([]);
  expect(second).toBe(`It was ${she}'s idea.`);
  expect(SWAP_NAMES.apply(pair, [0], 1)).toEqual([`Anna thanked ${he}.`, pair[1]]);
});

test('the standard augmentation varies with its seed, and spares negations', () => {
  const results = Array.from({ length: 30 }, (_, seed) => easyAugment('the movie was not very funny', seed));
  expect(new Set(results).size).toBeGreaterThan(10);
  expect(results.every((text) => /\bnot\b/.test(text))).toBe(true);
  expect(easyAugment('good', 3)).toMatch(/\w/);
});
