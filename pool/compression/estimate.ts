import { clamp, groupBy } from '../../core/util/arrays.js';
import { UserError } from '../../core/util/errors.js';
import { shortList } from '../../core/util/format.js';
import { withoutSettings } from '../results/names.js';
import { type Results, rowsOf } from '../results/results.js';
import type { Compression } from './index.js';
import { predict } from './predictor.js';

export type SavedSubset = Pick<Compression, 'items' | 'sources' | 'predictor'>;

export interface Estimates {
  /** `missing` counts the subset's samples on which the model has no result. */
  estimates: { model: string; score: number; low: number; high: number; missing: number }[];
  warnings: string[];
}

const MAX_MISSING = 0.2;

/** Each model's full score, from its results on the subset alone. */
export function estimateScores({ items, sources, predictor }: SavedSubset, results: Results): Estimates {
  const { models, samples, cells } = results;
  const bySource = new Map(samples.map(({ source, name }, j) => [JSON.stringify([source, name]), j]));
  // A file of new results has a source of its own, named after the file.
  const isOneSource = new Set(samples.map(({ source }) => source)).size === 1 && new Set(items).size === items.length;
  // A subset that names a task alone goes with its results under the one set of settings that they have.
  const variants = groupBy(new Set(samples.map(({ source }) => source)), withoutSettings);
  const sourceOf = (a: number): string => {
    const own = variants.get(sources[a]);
    return isOneSource ? samples[0].source : own?.length === 1 ? own[0] : sources[a];
  };
  const places = items.map((name, a) => bySource.get(JSON.stringify([sourceOf(a), name])));
  const all = rowsOf(cells, models.length).map((row, i) => {
    const own = new Map<number | undefined, number>(row.samples.map((j, at) => [j, row.values[at]]));
    const values = places.map((j) => own.get(j) ?? null);
    return { model: models[i], values, lacking: items.filter((_, a) => values[a] === null) };
  });
  const isEnough = ({ lacking }: (typeof all)[number]): boolean => lacking.length <= MAX_MISSING * items.length;
  if (!all.some(isEnough)) {
    throw new UserError(
      `No model has results on four fifths of the subset. ${all[0].model} lacks ${shortList(all[0].lacking, 5)}. ` +
        'Score it on the samples that "items" names.',
    );
  }
  const [least, most] = predictor.bounds;
  const slack = most - least;
  const estimates = all.filter(isEnough).map(({ model, values, lacking }) => {
    const outside = values.find((value) => value !== null && (value < least - slack || value > most + slack));
    if (outside !== undefined) {
      throw new UserError(
        `${model} has the result ${outside}, and the subset was made for ${least} to ${most}. Use that unit.`,
      );
    }
    const score = clamp(predict(predictor, values), least, most);
    const radius = predictor.radius * (items.length / (items.length - lacking.length));
    const [low, high] = [Math.max(least, score - radius), Math.min(most, score + radius)];
    return { model, score, low, high, missing: lacking.length };
  });
  const thin = all.filter((each) => !isEnough(each)).map(({ model }) => model);
  return {
    estimates: estimates.sort((a, b) => b.score - a.score),
    warnings:
      thin.length > 0 ? [`Left out, with results on under four fifths of the subset: ${shortList(thin, 5)}.`] : [],
  };
}
