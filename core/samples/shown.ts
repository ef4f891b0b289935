import type { Box } from './geometry.js';

/** What is drawn over a picture: a model's answer beside the truth. */
export interface Overlay {
  boxes?: { box: Box; text: string; kind: 'found' | 'lost' | 'false alarm' | 'left out' }[];
  /** A class for each pixel, row by row. Those of the `blank` class get no colour. The edges in `outlined` get a line. */
  regions?: { width: number; height: number; classes: ArrayLike<number>; blank?: number; outlined?: ArrayLike<number> };
}

/** A piece of text. The report marks the changed ones. */
export interface Span {
  text: string;
  changed?: boolean;
}

/** One line of a shown sample: a sentence, a column's value, a document. */
export interface Field {
  name?: string;
  spans: Span[];
}

/** A sample as a person sees it. Text here is never markup. */
export type Shown = { picture: { mediaType: string; base64: string } } | { fields: Field[] };

/** Texts with more pairs of words are marked as changed throughout. */
const MOST_PAIRS = 4e6;

/** For each word of either list, whether it is outside their longest common subsequence. */
function differing(a: string[], b: string[]): [boolean[], boolean[]] {
  const marks: [boolean[], boolean[]] = [a.map(() => true), b.map(() => true)];
  if (a.length * b.length > MOST_PAIRS) return marks;
  const width = b.length + 1;
  const common = new Uint16Array((a.length + 1) * width);
  for (let i = a.length - 1; i >= 0; i--) {
    for (let j = b.length - 1; j >= 0; j--) {
      const at = i * width + j;
      common[at] = a[i] === b[j] ? common[at + width + 1] + 1 : Math.max(common[at + width], common[at + 1]);
    }
  }
  for (let [i, j] = [0, 0]; i < a.length && j < b.length; ) {
    if (a[i] === b[j]) marks[0][i++] = marks[1][j++] = false;
    else if (common[(i + 1) * width + j] >= common[i * width + j + 1]) i++;
    else j++;
  }
  return marks;
}

function spansOf(words: string[], changed: boolean[]): Span[] {
  const spans: Span[] = [];
  for (const [i, text] of words.entries()) {
    const last = spans.at(-1);
    if (last && Boolean(last.changed) === changed[i]) last.text += text;
    else spans.push(changed[i] ? { text, changed: true } : { text });
  }
  return spans;
}

/** Two versions of a text, each with the words marked that the other lacks. */
export function markDifferences(before: string, after: string): [Span[], Span[]] {
  const [a, b] = [before, after].map((text): string[] => text.match(/\s+|\S+/g) ?? []);
  const [inA, inB] = differing(a, b);
  return [spansOf(a, inA), spansOf(b, inB)];
}

/** Named texts before and after a change, as a domain shows them. */
export function showTexts(texts: { name?: string; before: string; after: string }[]): [Shown, Shown] {
  const marked = texts.map(({ before, after }) => markDifferences(before, after));
  const side = (which: 0 | 1): Shown => ({ fields: texts.map(({ name }, i) => ({ name, spans: marked[i][which] })) });
  return [side(0), side(1)];
}
