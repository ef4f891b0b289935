import fc from 'fast-check';
import { expect, test } from 'vitest';
import { markDifferences, type Span } from '../../../core/samples/shown.js';

const joined = (spans: Span[]): string => spans.map(({ text }) => text).join('');
const kept = (spans: Span[]): string => joined(spans.filter(({ changed }) => !changed));

test('only the words that differ are marked', () => {
  const marked = markDifferences('a fine and good film', 'a fien and good movie');
  expect(marked.map((spans) => spans.filter(({ changed }) => changed).map(({ text }) => text))).toEqual([
    ['fine', 'film'],
    ['fien', 'movie'],
  ]);
});

test('the spans spell each text, and what is unmarked is the same in both', () => {
  const text = fc.string({ unit: fc.constantFrom('a', 'b', ' ', '\n', '😀') });
  const property = fc.property(text, text, (before, after) => {
    const [a, b] = markDifferences(before, after);
    expect([joined(a), joined(b), kept(a)]).toEqual([before, after, kept(b)]);
  });
  fc.assert(property, { seed: 1 });
});
