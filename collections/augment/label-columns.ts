import { isDeepStrictEqual } from 'node:util';
import type { Destination } from './training-set.js';

type Cell = string | number | string[];

/** How a manifest or a file of texts holds the labels. `name` is the user's own for their column. */
export function labelColumns(
  { target: { task }, data, dataLabels: { labels, dataClassNames } }: Destination,
  name: string,
): { names: string[]; cellsOf(label: string): Cell[] } {
  // A regression's one label is the name of its column.
  if (task === 'regression')
    return { names: ['labelColumn' in data ? name : labels[0]], cellsOf: (label) => [Number(label)] };
  if (
    task === 'multi-label' &&
    dataClassNames &&
    isDeepStrictEqual(dataClassNames, labels) &&
    !('labelColumn' in data)
  ) {
    const cellsOf = (label: string): Cell[] => {
      const given = new Set(JSON.parse(label));
      return dataClassNames.map((each) => Number(given.has(each)));
    };
    return { names: dataClassNames, cellsOf };
  }
  const isNumber = (label: string): boolean => String(Number(label)) === label && Number.isFinite(Number(label));
  return { names: [name], cellsOf: (label) => [task === 'multi-label' || isNumber(label) ? JSON.parse(label) : label] };
}

/** The further columns that a run with this config reads. */
export const groupColumns = ({ data }: Pick<Destination, 'data'>): string[] => [
  ...new Set([...data.groups, ...(data.cluster ? [data.cluster] : [])]),
];
