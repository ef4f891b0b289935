import { range } from '../../../core/util/arrays.js';

export const LABELS = ['red', 'blue'];

/** The position in `LABELS` that a number gets. */
export type Rule = (item: number) => number;

export interface Labelled {
  item: number;
  label: number;
}

/** From the plainest kind on. Each lists its rules that use both labels. */
export const KINDS: { description: string; rules(largest: number): Rule[] }[] = [
  {
    description: 'whether the number is below some threshold',
    rules: (largest) =>
      range(largest, 1).flatMap((threshold) => [0, 1].map((low) => (item) => (item < threshold ? low : 1 - low))),
  },
  {
    description: 'whether the number is even or odd',
    rules: () => [0, 1].map((even) => (item) => (item + even) % 2),
  },
  {
    description: 'the remainder of the number divided by 5, each remainder having a fixed colour',
    rules: () => range(2 ** 5 - 2, 1).map((table) => (item) => (table >> (item % 5)) & 1),
  },
];

export function rulesOf(kinds: number, largest: number): Rule[] {
  return KINDS.slice(0, kinds).flatMap((kind) => kind.rules(largest));
}

export function fitting(rules: Rule[], examples: Labelled[]): Rule[] {
  return rules.filter((rule) => examples.every(({ item, label }) => rule(item) === label));
}
