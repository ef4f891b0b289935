import { range, ranked } from '../../core/util/arrays.js';
import type { Random } from '../../core/util/random.js';

/** Models whose results differ by less than this share of the usual difference are relatives, such as fine-tunes. */
const RELATED = 0.25;
/** Enough to tell relatives from others. */
const COMPARED_SAMPLES = 400;

function familiesOf(rows: (number | null)[][], largest: number, random: Random): number[][] {
  const compared = random.shuffled(range(rows[0].length)).slice(0, COMPARED_SAMPLES);
  const vectors = rows.map((row) => Float64Array.from(compared, (j) => row[j] ?? Number.NaN));
  const distance = (a: Float64Array, b: Float64Array): number => {
    let total = 0;
    for (let j = 0; j < a.length; j++) total += (a[j] - b[j]) * (a[j] - b[j]) || 0;
    return total;
  };
  const distances = vectors.map((vector, a) => Float64Array.from(range(a), (b) => distance(vector, vectors[b])));
  const sorted = Float64Array.from(distances.flatMap((row) => [...row])).sort();
  const limit = RELATED * sorted[sorted.length >> 1];
  const related = distances.flatMap((row, a) => range(a).flatMap((b) => (row[b] <= limit ? [{ a, b }] : [])));
  const familyOf = rows.map((_, model) => [model]);
  for (const { a, b } of ranked(related, ({ a, b }) => -distances[a][b])) {
    if (familyOf[a] === familyOf[b] || familyOf[a].length + familyOf[b].length > largest) continue;
    const joined = [...familyOf[a], ...familyOf[b]];
    for (const model of joined) familyOf[model] = joined;
  }
  return [...new Set(familyOf)];
}

/** A fold for each model. Relatives stay together, since a model is hardly unseen once its twin was seen. */
export function foldsOf(rows: (number | null)[][], count: number, random: Random): number[] {
  const sizes = range(count).map(() => 0);
  const folds = rows.map(() => 0);
  const families = random.shuffled(familiesOf(rows, rows.length / count, random));
  for (const family of ranked(families, ({ length }) => length)) {
    const fold = sizes.indexOf(Math.min(...sizes));
    sizes[fold] += family.length;
    for (const model of family) folds[model] = fold;
  }
  return folds;
}
