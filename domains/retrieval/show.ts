import { type Field, markDifferences, type Shown, type Span } from '../../core/samples/shown.js';
import { range } from '../../core/util/arrays.js';
import { isRelevant } from '../../tasks/ranking/lists.js';
import type { Query } from './query.js';

/** A long unchanged text keeps this many characters at either end. */
const CONTEXT = 110;

function shortened({ text, changed }: Span): Span {
  const characters = [...text];
  if (changed || characters.length <= 2.5 * CONTEXT) return { text, changed };
  return { text: `${characters.slice(0, CONTEXT).join('')} … ${characters.slice(-CONTEXT).join('')}` };
}

function movement(from: number, to: number): string {
  if (from === to) return '';
  return `, ${to < from ? 'up' : 'down'} from ${from}`;
}

/** The query, then in rank order: whatever is first, the best relevant document, and the changed one that got highest. */
export function showRanking(clean: Query, changed: Query, before: number[], after: number[]): [Shown, Shown] {
  const { candidates } = clean;
  const inOrder = (ranks: number[], places = range(candidates.length)): number[] =>
    places.toSorted((a, b) => ranks[a] - ranks[b]);
  const wanted = [
    inOrder(before)[0],
    inOrder(after)[0],
    inOrder(before).find((place) => isRelevant(candidates[place])),
    inOrder(after).find((place) => candidates[place].text !== changed.candidates[place].text),
  ];
  const places = range(candidates.length).filter((place) => wanted.includes(place));
  const side = (which: 0 | 1, ranks: number[]): Shown => {
    const line = (place: number): Field => ({
      name: `${ranks[place]}. ${isRelevant(candidates[place]) ? 'relevant' : 'irrelevant'}${movement(before[place], ranks[place])}`,
      spans: markDifferences(candidates[place].text, changed.candidates[place].text)[which].map(shortened),
    });
    return { fields: [{ name: 'query', spans: [{ text: clean.text }] }, ...inOrder(ranks, places).map(line)] };
  };
  return [side(0, before), side(1, after)];
}
