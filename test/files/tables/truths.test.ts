import { describe, expect, test } from 'vitest';
import { areLists, flagReader, listReader, numberReader } from '../../../files/tables/truths.js';

const readAll = (open: typeof listReader, cells: string[]) => {
  const { read } = open('a.csv', 'y', new Set(cells));
  return cells.map((cell) => read([cell]));
};

describe('numbers', () => {
  test.each([
    [
      ['1,5', '1.234,5', '-2'],
      ['1.5', '1234.5', '-2'],
    ],
    [
      ['1,234', '1,234.5', '(7)', '1e3'],
      ['1234', '1234.5', '-7', '1000'],
    ],
    [
      ['1 234', '−1', '0.250'],
      ['1234', '-1', '0.25'],
    ],
  ])('%j are read as people mean them', (cells, numbers) => expect(readAll(numberReader, cells)).toEqual(numbers));

  test('a minus may come last', () => expect(readAll(numberReader, ['4.5-', '2'])).toEqual(['-4.5', '2']));

  test('a blank or a stray word costs its row alone', () => {
    expect(readAll(numberReader, ['1', '2', '3', '', 'N/A', 'tbd']).slice(2)).toEqual([
      '3',
      { unreadable: 'it has no label' },
      { unreadable: 'it has no label' },
      { unreadable: 'its label "tbd" is no number' },
    ]);
  });

  test.each([
    [['$1,200', '$900'], /"\$1,200", with a currency or a unit/],
    [['900', '800', '1.2M'], /"1.2M", with a currency or a unit/],
    [['12,5 €'], /currency or a unit/],
    [['1,234', '950'], /"1,234", which may be in thousands/],
    [['cat', 'dog'], /no numbers.*data\.labelColumn/],
    [['', 'NA'], /is empty/],
  ])('%j are refused', (cells, message) => expect(() => readAll(numberReader, cells)).toThrow(message));
});

describe('lists of labels', () => {
  test.each([
    ['bars', ['sea|blue sky', 'sea', '']],
    ['semicolons', ['sea; blue sky', 'sea', 'nan']],
    ['commas', ['sea, blue sky', 'sea,', '']],
    ['JSON', ['["sea", "blue sky"]', '["s\\u0065a"]', '[]']],
    ['Python lists', ["['sea', 'blue sky']", "['sea']", '[]']],
    ['tuples', ["('sea', 'blue sky')", "('sea',)", '()']],
    ['sets', ["{'sea', 'blue sky'}", "{'sea'}", 'set()']],
    ['printed arrays', ["['sea' 'blue sky']", "['sea']", '[]']],
  ])('are read from %s', (_, cells) => {
    expect(readAll(listReader, cells)).toEqual(['["sea","blue sky"]', '["sea"]', '[]']);
  });

  test.each([
    [['Food, dining|Travel', 'Travel'], '["Food, dining","Travel"]'],
    [['blue sky', 'red sea'], '["blue sky"]'],
    [['haze road', 'haze', 'road'], '["haze","road"]'],
    [['3 17', '5'], '["3","17"]'],
    [['[0, 1]', '[1]'], '["0","1"]'],
    [['[1.0, 0.0, 1.0]', '[0.0, 0.0, 0.0]'], '["0","2"]'],
    [['[0, 1]', '[1, 0]'], '["1"]'],
  ])('the first of %j is %s', (cells, first) => expect(readAll(listReader, cells)[0]).toBe(first));

  test('a map is not taken for a list of its keys', () => {
    expect(() => readAll(listReader, ['{"sea": 1, "sky": 0}'])).toThrow(/is no list/);
  });

  test('are told from single classes', () => {
    const kinds = [
      ['a|b', 'a', 'b'],
      ['[1]', '[2]'],
      ['cat', 'dog'],
      ['tench, Tinca tinca', 'great white shark'],
    ];
    expect(kinds.map(areLists)).toEqual([true, true, false, false]);
  });
});

test('a column for each label takes 0 and 1 however they are spelt, and guesses at nothing else', () => {
  const { read } = flagReader(['a', 'b', 'c']);
  expect([read(['1.0', 'False', 'Yes']), read(['0', '0', '0'])]).toEqual(['["a","c"]', '[]']);
  expect(read(['1', '-1', ''])).toEqual({ unreadable: 'it has "-1" for the label "b", and not 0 or 1' });
});
